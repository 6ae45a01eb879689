"""The routes: each is one call to a `Gallery`."""

import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Form, HTTPException, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CollectorRegistry, Counter, ProcessCollector, generate_latest
from starlette.exceptions import HTTPException as FormException

from data_pipelines.errors import InputError, LimitError
from data_pipelines.limits import MAX_CLIP_FRAMES
from data_pipelines.storage import remove_drafts, scratch_folder
from keras_reid.gallery import comparison, database
from keras_reid.gallery.database import GalleryError
from keras_reid.gallery.gallery import Gallery
from serving.api import forms
from serving.api.gate import Gate
from serving.api.tokens import Role, Tokens
from serving.api.uploads import Uploads

logger = logging.getLogger(__name__)

WORKERS = 4
"""Requests that are worked on at once. The others in flight wait."""

_FORM = Form(media_type="multipart/form-data")
_REFUSALS = {
    400: "The body is not multipart form data",
    401: "No token, or a wrong one",
    403: "The token of the other role",
    404: "Nobody has that name",
    408: "The upload stalled",
    413: "Too many bytes, files, frames or pixels",
    422: "A field or a clip cannot be used",
    429: "Too many requests in flight",
    503: "The gallery or its model's server is not available",
}


def create_app(gallery: Gallery, tokens: Tokens) -> FastAPI:
    """The service as an ASGI application, which `serving.api.server` runs."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    answered = Counter("keras_reid_clips", "Clips asked about", ["status"], registry=registry)
    app = _bare_app()
    app.add_middleware(Gate, tokens=tokens, registry=registry)
    workers = threading.Semaphore(WORKERS)
    temporary = Path(tempfile.gettempdir())
    remove_drafts(temporary)

    @contextmanager
    def working(mistake: int = 422) -> Iterator[Uploads]:
        """A worker and a place for uploads. The library's faults become statuses."""
        with workers, scratch_folder(temporary, tidy=False) as folder:
            uploads = Uploads(folder)
            try:
                yield uploads
            except (InputError, OSError) as error:
                status = 413 if isinstance(error, LimitError) else mistake
                is_broken = isinstance(error, GalleryError) and gallery.path.exists()
                if is_broken or isinstance(error, OSError):
                    logger.warning("Unavailable: %s", type(error).__name__)
                    status = 503
                raise HTTPException(status, uploads.public(str(error))) from None

    @app.post("/identify", **_for("identify"))
    def identify(form: Annotated[forms.IdentifyForm, _FORM]) -> list[forms.Identification]:
        """Says who is in each clip."""
        with working() as uploads:
            clips = uploads.clips(form, gallery.embedder_for)
            answers = gallery.identify(clips, form.false_accept_rate, form.camera, form.closed_set)
            for answer in answers:
                if answer.fault and answer.status == "unreadable":
                    raise answer.fault
        for answer in answers:
            answered.labels(answer.status).inc()
        return [forms.Identification(**uploads.public(each.to_dict())) for each in answers]

    @app.post("/compare", **_for("identify"))
    def compare(form: Annotated[forms.CompareForm, _FORM]) -> forms.Comparison:
        """Says whether two clips show one person."""
        with working() as uploads:
            a, b = (uploads.clip(files, form.sensor) for files in (form.a, form.b))
            if database.exists(gallery.path):
                cameras = form.camera_a, form.camera_b
                answer = gallery.compare(a, b, cameras, form.false_accept_rate)
            else:
                answer = comparison.compare(a, b, gallery.embedder_for(a))
        return forms.Comparison(**uploads.public(answer.to_dict()))

    @app.get("/people", **_for("manage"))
    def people() -> dict[str, int]:
        """Lists everyone, with their number of clips."""
        with working():
            return gallery.people() if database.exists(gallery.path) else {}

    @app.post("/people", **_for("manage"))
    def enroll(form: Annotated[forms.EnrollForm, _FORM]) -> forms.Change:
        """Adds clips of one person, all or none. The gallery keeps them, for `rebuild`."""
        with working() as uploads:
            clips = uploads.clips(form, gallery.embedder_for)
            if form.tracks and not form.track and len(clips) > 1:
                raise InputError(f"There are {len(clips)} tracks. Say which with 'track'.")
            added = gallery.enroll(form.person, clips, form.camera, keep=True)
        return forms.Change(person=form.person, clips=added)

    @app.delete("/people/{person:path}", **_for("manage"))
    def forget(person: str) -> forms.Change:
        """Removes a person's name, vectors and uploaded clips."""
        with working(mistake=404):
            return forms.Change(person=person, clips=gallery.forget(person))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers while the service runs. It needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse, **_for("identify", "manage"))
    def metrics() -> bytes:
        """Prometheus metrics, which hold no names."""
        return generate_latest(registry)

    return app


def _bare_app() -> FastAPI:
    return FastAPI(
        title="keras-reid",
        summary="Tell who is in a clip.",
        version="1",
        # Both pages would load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        form_limits={"max_files": MAX_CLIP_FRAMES},
        exception_handlers={RequestValidationError: _refuse_fields, 400: _refuse_body},
    )


def _for(*roles: Role) -> dict[str, Any]:
    """Describes who may use a route, and its refusals. `Gate` does the checking."""
    return {
        "dependencies": [Security(HTTPBearer(scheme_name=role)) for role in roles],
        "responses": {
            status: {"model": forms.Refusal, "description": text}
            for status, text in _REFUSALS.items()
        },
    }


async def _refuse_fields(request: Request, error: RequestValidationError) -> JSONResponse:
    faults = (f"{'.'.join(map(str, each['loc'][1:]))}: {each['msg']}." for each in error.errors())
    return JSONResponse({"detail": " ".join(dict.fromkeys(faults))[:1000]}, 422)


async def _refuse_body(request: Request, error: FormException) -> JSONResponse:
    """Starlette answers 400 to a form past its limits, too."""
    is_large = error.detail.startswith(("Too many", "Part exceeded"))
    return JSONResponse({"detail": error.detail}, 413 if is_large else 400)
