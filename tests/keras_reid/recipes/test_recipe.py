import pytest

from data_pipelines.errors import InputError
from keras_reid.models.factory import resolve_model
from keras_reid.recipes.recipe import built_in_recipes, load_recipe, parse_overrides


@pytest.mark.parametrize("name", built_in_recipes())
def test_a_resolved_recipe_reads_back_unchanged(name, tmp_path):
    recipe = resolve_model(load_recipe(name))
    (tmp_path / "config.yaml").write_text(recipe.to_yaml())
    assert resolve_model(load_recipe(tmp_path / "config.yaml")) == recipe


def test_a_file_extends_a_recipe_and_overrides_win(tmp_path):
    text = "extends: depth\r\ntrain:\r\n  steps: 7  # für José\r\n  seed: 3\r\n"
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8-sig")
    overrides = parse_overrides(["train.seed=4", "train.learning_rate=1e-4", "model.scales=[1, 5]"])
    recipe = load_recipe(tmp_path / "mine.yaml", overrides)
    assert (recipe.train.steps, recipe.train.seed, recipe.train.learning_rate) == (7, 4, 0.0001)
    assert recipe.model == load_recipe("depth").model | {"scales": [1, 5]}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.stpes=5", "no setting 'train.stpes'"),
        ("train.steps=many", "train.steps.*'many'"),
        ("train.steps", "key=value"),
        ("model.glimses=3", "no setting 'glimses'"),
        ("model.anchor=1", "'model.anchor' is now 'model.drift_penalty'"),
        ("search.model.wander={low: 0, high: 1}", "is now 'search.model.random_glimpse_share'"),
        ("model.shrinkage=0.5", "'model.shrinkage' is gone"),
        ("train.losses={mine: 1}", "no loss 'mine'.*KERAS_REID_PLUGINS"),
        ("model.name=resnet", "no model 'resnet'"),
        ("model.name=co_attention", "reads video, not depth"),
        ("augment.kind=video", "augment.kind must be depth"),
    ],
)
def test_mistakes_are_named(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve_model(load_recipe("depth-scratch", parse_overrides([assignment])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml", "extends itself"),
        ("extends: dpeth", "no recipe 'dpeth'.*depth-paper"),
        ("train:\n\tsteps: 3", "not valid YAML"),
        ("", "not a recipe"),
        ("format_version: 99", "Upgrade keras-reid"),
        ("!!python/object/apply:print [hello]", "not valid YAML"),
    ],
)
def test_bad_files_are_named(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(tmp_path / "mine.yaml")
