"""TF-Serving's Predict, GetModelMetadata and GetModelStatus, with its status codes."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc import StatusCode

from data_pipelines.errors import InputError
from data_pipelines.windows import MAX_REQUEST_CLIPS
from serving import signatures
from serving.errors import ServingError
from serving.saved_model import SavedModelEmbedder
from serving.shelf import Shelf
from serving.wire import messages
from serving.wire.tensors import read_tensor, write_tensor

_MAX_DETAILS = 600
"""Characters in an error. They travel escaped, in a header that clients limit to 8 kB."""


class Service:
    """Answers requests from the versions on a shelf."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def handlers(self, workers: Executor) -> list[grpc.GenericRpcHandler]:
        """What to register with a gRPC server, to run on `workers` in place of its own threads."""
        handler = partial(_handler, workers)
        prediction = {
            "Predict": handler(self.predict, messages.PredictRequest),
            "GetModelMetadata": handler(self.metadata, messages.GetModelMetadataRequest),
        }
        model = {"GetModelStatus": handler(self.status, messages.GetModelStatusRequest)}
        return [
            grpc.method_handlers_generic_handler(messages.PREDICTION_SERVICE, prediction),
            grpc.method_handlers_generic_handler(messages.MODEL_SERVICE, model),
        ]

    def predict(self, request: Any) -> Any:
        """Runs one signature."""
        model, spec = self._find(request.model_spec)
        signature = request.model_spec.signature_name or signatures.EMBED
        if signature not in model.signatures:
            raise ServingError(
                f"the signatures are {sorted(model.signatures)} (received {signature!r})",
                StatusCode.FAILED_PRECONDITION,
            )
        known = model.signatures[signature].structured_outputs.keys()
        wanted = list(request.output_filter or known)
        if len(known & wanted) < len(wanted):
            raise InputError(f"output_filter takes each of {sorted(known)} at most once")
        names = model.inputs(signature, request.inputs)
        inputs = {name: read_tensor(request.inputs[name]) for name in names}
        # Older exports would repeat their card for a batch of any size.
        if any(array.shape[:1] > (MAX_REQUEST_CLIPS,) for array in inputs.values()):
            raise InputError(f"send 1 to {MAX_REQUEST_CLIPS} clips")
        outputs = model.run(signature, inputs)
        response = messages.PredictResponse(model_spec=spec | {"signature_name": signature})
        for name in wanted:
            write_tensor(response.outputs[name], outputs[name], listed=True)
        return response

    def metadata(self, request: Any) -> Any:
        """The names, types and shapes of each signature's tensors."""
        if set(request.metadata_field) != {"signature_def"}:
            raise InputError("metadata_field must be ['signature_def']")
        model, spec = self._find(request.model_spec)
        definitions = messages.SignatureDefMap()
        for name, definition in model.definitions.items():
            definitions.signature_def[name].ParseFromString(definition)
        response = messages.GetModelMetadataResponse(model_spec=spec)
        response.metadata["signature_def"].Pack(definitions)
        return response

    def status(self, request: Any) -> Any:
        """The state of one version or of all, newest first."""
        versions = self._shelf.versions
        response = messages.GetModelStatusResponse()
        for number in self._select(request.model_spec, list(versions)):
            version = versions[number]
            response.model_version_status.add(
                version=number,
                state="AVAILABLE" if version.model else "END",
                status={}
                if version.model
                else {"error_code": "UNKNOWN", "error_message": version.fault},
            )
        return response

    def _find(self, spec: Any) -> tuple[SavedModelEmbedder, dict[str, Any]]:
        """The model that `spec` asks for, and the `ModelSpec` to answer with."""
        ready = self._shelf.ready
        number = self._select(spec, list(ready))[0]
        return ready[number], {"name": spec.name, "version": {"value": number}}

    def _select(self, spec: Any, numbers: list[int]) -> list[int]:
        """Those of `numbers` that `spec` allows, newest first."""
        if not spec.name:
            raise InputError("model_spec.name is missing")
        if spec.HasField("version_label"):
            raise InputError("this server has no version labels: ask for a version by number")
        allowed = {spec.version.value} & set(numbers) if spec.HasField("version") else numbers
        if spec.name != self._shelf.name or not allowed:
            raise ServingError(
                f"this server has versions {sorted(numbers)} of '{self._shelf.name}'",
                StatusCode.NOT_FOUND,
            )
        return sorted(allowed, reverse=True)


def _handler(
    workers: Executor, method: Callable[[Any], Any], request_type: Any
) -> grpc.RpcMethodHandler:
    def answer(content: bytes, context: grpc.ServicerContext) -> bytes:
        try:
            return method(request_type.FromString(content)).SerializeToString()
        except (InputError, DecodeError) as error:
            return context.abort(StatusCode.INVALID_ARGUMENT, str(error)[:_MAX_DETAILS])
        except ServingError as error:
            return context.abort(error.code, str(error)[:_MAX_DETAILS])

    answer.experimental_thread_pool = workers  # type: ignore[attr-defined]
    return grpc.unary_unary_rpc_method_handler(answer)
