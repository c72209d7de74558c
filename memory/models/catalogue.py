"""Every model, as data."""

from dataclasses import dataclass

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class SourceFile:
    """A file to download: its `path` in the repository, and the `name` that it is saved under."""

    name: str
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Model:
    """Where a model comes from and how it is made ready to run.

    `name` is its folder and the key of its vectors, so a change that alters the vectors needs a new name.
    `converter` names a "module:function" that takes the folder of downloads and an empty one to fill, in which it
    writes about `converted_bytes`. Without one the downloads are used as they are.
    """

    name: str
    title: str
    repository: str
    revision: str
    files: tuple[SourceFile, ...]
    converter: str | None = None
    converted_bytes: int = 0
    # For text models only.
    most_tokens: int = 256
    query_prefix: str = ""
    passage_prefix: str = ""

    @property
    def download_bytes(self) -> int:
        return sum(file.size for file in self.files)


MINILM = Model(
    name="minilm",
    title="MiniLM text model",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    files=(
        SourceFile(
            name="tokenizer.json",
            path="tokenizer.json",
            size=711_661,
            sha256="da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        ),
        SourceFile(
            name="model.onnx",
            path="onnx/model_quantized.onnx",
            size=22_972_370,
            sha256="afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        ),
    ),
)

TEXT_MODELS = {model.name: model for model in (MINILM,)}

PICTURE_MODEL = Model(
    name="siglip",
    title="SigLIP picture model",
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    files=(
        SourceFile(
            name="tokenizer.json",
            path="tokenizer.json",
            size=2_399_357,
            sha256="c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
        ),
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=812_672_320,
            sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        ),
    ),
    converter="memory.models.siglip:convert",
    converted_bytes=240 * MEGABYTE,
)
