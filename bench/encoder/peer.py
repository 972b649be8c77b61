"""Embeds text with ONNX Runtime: peer.py MODEL.onnx SOURCE_FOLDER THREADS.

Each line of input is {"text", "tokens"}, and is answered by {"vector", "ms"}.
"""
import json
import sys
import time
from pathlib import Path

import numpy
import onnxruntime
from tokenizers import Tokenizer


def main() -> None:
    graph, folder, threads = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    by_first_token = json.loads((folder / "1_Pooling/config.json").read_text())["pooling_mode_cls_token"]

    for line in sys.stdin:
        request = json.loads(line)
        tokenizer.enable_truncation(request["tokens"])
        started = time.perf_counter()
        ids = numpy.array([tokenizer.encode(request["text"].strip()).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        states = session.run(None, {name: inputs[name] for name in wanted})[0][0]
        vector = states[0] if by_first_token else states.mean(axis=0)
        vector /= numpy.linalg.norm(vector)
        took = (time.perf_counter() - started) * 1000
        print(json.dumps({"vector": vector.tolist(), "ms": took}), flush=True)


if __name__ == "__main__":
    main()
