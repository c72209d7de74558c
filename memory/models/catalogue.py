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

E5_SMALL = Model(
    name="e5-small-v2",
    title="e5-small-v2 text model",
    repository="intfloat/e5-small-v2",
    revision="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    files=(
        SourceFile(
            name="tokenizer.json",
            path="tokenizer.json",
            size=711_396,
            sha256="d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        ),
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=133_466_304,
            sha256="45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
        ),
    ),
    converter="memory.models.install.bert:convert",
    converted_bytes=50 * MEGABYTE,
    most_tokens=512,
    query_prefix="query: ",
    passage_prefix="passage: ",
)

MULTILINGUAL_MINILM = Model(
    name="multilingual-minilm",
    title="multilingual MiniLM text model",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files=(
        SourceFile(
            name="tokenizer.pieces",
            path="sentencepiece.bpe.model",
            size=5_069_051,
            sha256="cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
        ),
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=470_641_600,
            sha256="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
    ),
    converter="memory.models.install.bert:convert",
    converted_bytes=225 * MEGABYTE,
    most_tokens=512,  # it was trained on 128, but a passage has to be read to its end
)

TEXT_MODELS = {model.name: model for model in (MINILM, E5_SMALL, MULTILINGUAL_MINILM)}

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
    converter="memory.models.install.siglip:convert",
    converted_bytes=240 * MEGABYTE,
)

DETR = Model(
    name="detr",
    title="DETR detector",
    repository="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    files=(
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=166_587_896,
            sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        ),
    ),
    converter="memory.models.install.detr:convert",
    converted_bytes=175 * MEGABYTE,
)

OWL_VIT = Model(
    name="owl-vit",
    title="OWL-ViT detector",
    repository="google/owlvit-base-patch32",
    revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    files=(
        SourceFile(
            name="vocab.json",
            path="vocab.json",
            size=1_059_962,
            sha256="e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
        ),
        SourceFile(
            name="merges.txt",
            path="merges.txt",
            size=524_619,
            sha256="9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
        ),
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=612_983_940,
            sha256="4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
        ),
    ),
    converter="memory.models.install.owlvit:convert",
    converted_bytes=200 * MEGABYTE,
)

SPEECH_MODEL = Model(
    name="whisper-base",
    title="Whisper speech model",
    repository="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    files=(
        SourceFile(
            name="config.json",
            path="config.json",
            size=1_983,
            sha256="a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
        ),
        SourceFile(
            name="generation_config.json",
            path="generation_config.json",
            size=3_807,
            sha256="444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
        ),
        SourceFile(
            name="tokenizer.json",
            path="tokenizer.json",
            size=2_480_466,
            sha256="27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
        ),
        SourceFile(
            name="model.safetensors",
            path="model.safetensors",
            size=290_403_936,
            sha256="07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ),
    ),
    converter="memory.models.install.whisper:convert",
    converted_bytes=85 * MEGABYTE,
)

_LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
VOICE_MODEL = Model(
    name="piper-ljspeech",
    title="Piper voice",
    repository="rhasspy/piper-voices",
    revision="787e2bde51f316fdd6727dbe37b765f37c766413",
    files=(
        SourceFile(
            name="model.onnx",
            path=_LJSPEECH,
            size=63_531_379,
            sha256="6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        ),
        SourceFile(
            name="model.onnx.json",
            path=f"{_LJSPEECH}.json",
            size=4_972,
            sha256="141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
        ),
    ),
)
