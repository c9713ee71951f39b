"""A program that makes a downloaded vision model ready to load, and tests it: SOURCE TARGET."""

import json
import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image

from assistant.core.cancellation import Cancellation
from assistant.features.pictures import vision
from assistant.models.embedded.weights import import_quietly

_LARGEST_UNQUANTISED_BYTES = 1_000_000_000


def prepare(source: Path, target: Path) -> None:
    shutil.rmtree(target)
    if sum(file.stat().st_size for file in source.glob("*.safetensors")) <= _LARGEST_UNQUANTISED_BYTES:
        shutil.copytree(source, target)
    else:
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("model*"))
        rs = import_quietly()
        which = rs.Which.MultimodalPlain(str(source), write_uqff=str(target / "model.uqff"), dtype=rs.ModelDType.BF16)
        rs.Runner(which, in_situ_quant="Q4K", token_source="none")
    _turn_off_tiling(target / "preprocessor_config.json")
    _self_test(target)


def _turn_off_tiling(file: Path) -> None:
    """As published, SmolVLM enlarges every picture and cuts it into up to 17 tiles, each as slow as the whole."""
    settings = json.loads(file.read_bytes())
    if settings.get("do_image_splitting"):
        file.write_text(json.dumps(settings | {"do_image_splitting": False, "size": {"longest_edge": vision.SIDE}}))


def _self_test(folder: Path) -> None:
    swatch = BytesIO()
    Image.new("RGB", (vision.SIDE, vision.SIDE), "red").save(swatch, "PNG")
    answer = vision.look.function(str(folder), swatch.getvalue(), "What colour is this?", 24, Cancellation())
    if "red" not in answer.lower():
        sys.exit(f"it calls a red picture {answer!r}")


if __name__ == "__main__":
    prepare(Path(sys.argv[1]), Path(sys.argv[2]))
