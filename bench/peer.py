"""MemPalace 3.11, run beside Engram in an environment of its own.

python -m venv peer && peer/bin/pip install "mempalace==3.11.*" "tokenizers<1"
export PEER_PYTHON=$PWD/peer/bin/python
"""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

PYTHON = os.environ.get("PEER_PYTHON")
MODEL_FOLDER = ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
PLACEHOLDERS = ("config.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt")


@contextmanager
def running(records, vectors=None, palace=None):
    """Yields a function that calls `search` or `add` in peer_child.py. A `palace` folder is filled once, and kept.

    With `vectors` (a .npy file) it is spared embedding the records, which plays no part in the cost of a search.
    """
    from huggingface_hub import hf_hub_download

    with tempfile.TemporaryDirectory(prefix="engram-peer-") as scratch:
        home = Path(scratch)
        (model := home / MODEL_FOLDER).mkdir(parents=True)
        for name in ("onnx/model.onnx", "tokenizer.json"):
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), model)
        for name in PLACEHOLDERS:
            (model / name).touch()
        task = {"records": records, "vectors": vectors and str(vectors), "palace": str(palace or home / "palace")}
        (home / "task.json").write_text(json.dumps(task), encoding="utf-8")
        environment = {"HOME": scratch, "PATH": os.environ["PATH"], "ANONYMIZED_TELEMETRY": "False"}
        command = [PYTHON, "-P", Path(__file__).with_name("peer_child.py")]
        with Popen(command, env=environment, cwd=home, stdin=PIPE, stdout=PIPE, text=True) as child:

            def call(*request):
                print(json.dumps(request), file=child.stdin, flush=True)
                return json.loads(child.stdout.readline())

            yield call
