"""Fuzz one target with atheris: fuzz.py TARGET [libFuzzer's flags]. `make fuzz` runs them all.

An input that ends in anything but an RfcliError is saved in build/fuzz/found, once for each place
in the code. So is one that hangs or takes too much memory. Once mended, it goes to ./found.
"""

import contextlib
import hashlib
import logging
import os
import random
import re
import sys
import traceback
import warnings
from pathlib import Path

import atheris

os.environ["NUMBA_BOUNDSCHECK"] = "1"
ROOT = Path(__file__).resolve().parents[2]
# Kernels run as machine code, so bounds checks watch over them instead.
KERNELS = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in ROOT.glob("rfcli/kernels/**/*.py")
]

with atheris.instrument_imports(include=["rfcli"], exclude=KERNELS):
    import rfcli.analyze
    import rfcli.data.deriving
    import rfcli.data.matching
    import rfcli.data.training
    from rfcli.tables.readers import arff, delimited, libsvm  # noqa: F401

TABLES = [
    'a,b,label\n1.5,x,yes\n2,y,no\n,x,no\n4e1,"z, z",yes\n',
    "Report\n\ndate;price;time;class\n;EUR;h;\n31.01.2024;1.234,5;18:00;u\n01.02.2024;7,25;6:00"
    " pm;v\nTotal;9;;\n",
    "1\t10%\t1/31/24\t0.5\n2\t$20\t2/3/24\t1.5\n3\t5 mm\t31 Jan 2024\t2.5\n",
    "label a b a\nsize 1 2 3\nage 4 5 NA\n",
    "@totoal_sample_num=3\n@variable_num=2\n@class_num=2\n0 1.5 2\n1 nan 3e2\n1 -4 .5\n",
    "@total_sample_num=2\n@variable_num_x=1\n@variable_num_y=2\n0.1 1.2345678901234567 2\n1 2 3\n",
    "1 1:0.5 3:2 # note\n-1 qid:3 2:1\n1 1:2\n",
    "@relation r\n@attribute a numeric\n@attribute d date\n@attribute c"
    " {p,q}\n@data\n1,2024-01-31,p\n?,2024-02-01,q\n",
]
EXPRESSIONS = [
    "a := -x^2 + TMath::Log(abs(x)) / 3e1, max(x, 0x1F)",
    "event % 2 == 1 && !(event >> 3 & 4) ? Alt$(pt[1], -1) : Entry$",
    "Sum$(good * pt[Iteration$]) + MaxIf$(pt, pt < Length$(pt)) * IsNaN(`x`)",
    "word != 'a' || (weekday(day) > 5 && day >= \"2020-01-01\")",
]


def model_samples():
    """One small model of each kind, in each format that holds it, as ours and as theirs."""
    x = {"size": [1.0, 2.5, None, 4.0, 5.5, 0.1] * 2, "colour": list("112233" * 2)}
    labels, small = [0, 1, 1] * 4, {"trees": 2, "max_depth": 2, "min_samples_split": 1}
    models = [
        rfcli.train(x, labels, categorical="colour", **small),
        rfcli.train(x, [0.5, 1, 3] * 4, **small),
        rfcli.train(x, labels, method="adaboost", trees=2, max_depth=1),
        rfcli.train(x, labels, features="s := size*2", cut="size!=4", fold_by="Entry$%2", **small),
    ]
    for model in models:
        for name, format in [
            ("m.yml", "opencv"),
            *(("m", f) for f in ("native", "xml", "text", "opencv", "tmva")),
        ]:
            with contextlib.suppress(rfcli.RfcliError):
                model.save(name, format, allow_changes=True)
                yield (content := Path(name).read_bytes())
                yield re.sub(rb'<rfcli>.*</rfcli>| rfcli=.*|<Info name="rfcli".*', b"", content)


def samples(target):
    if target == "table":
        return [bytes([reading]) + text.encode() for text in TABLES for reading in range(4)]
    if target == "expression":
        return [text.encode() for text in EXPRESSIONS]
    if target == "settings":
        options = b"!H:NTrees=8:MinNodeSize=2.5%:BoostType=Grad:UseBaggedBoost:nCuts=-1"
        return [options, *(file.read_bytes() for file in ROOT.glob("configs/*.xml"))]
    is_native = target == "native"
    found = [content for content in model_samples() if content.startswith(b"\x89") == is_native]
    return [content[:-32] if is_native else content for content in found]


WORDS = (
    b"0 1 2 -1 -2 255 65536 2147483647 4294967296 1e30 1e308 1e999 5e-324 0.5 nan inf -0 x"
    b" null true [] {}"
    b' "" [[1]] %22a%22 1,5 1.000 12/13/14 NA Total "'
).split()


def mutate(content, most, seed):
    """Half the time whole words and lines, since most changes to single bytes break the syntax."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        return atheris.Mutate(content, most)
    parts = re.split(rb"(\n)" if rng.random() < 0.3 else rb"(%..|[^\w.+-])", content)
    places = [place for place in range(0, len(parts), 2) if parts[place]] or [0]
    for place in rng.choices(places, k=rng.choice([1, 1, 2, 4])):
        parts[place] = rng.choice(
            [rng.choice(WORDS), rng.choice(WORDS), parts[rng.choice(places)], b""]
        )
    return b"".join(parts)[:most]


def main(target, *flags):
    from targets import TARGETS

    corpus, found = ROOT / "build/fuzz" / target / "corpus", ROOT / "build/fuzz/found"
    for folder in corpus, found:
        folder.mkdir(parents=True, exist_ok=True)
    os.chdir(corpus.parent)
    logging.disable(logging.WARNING)
    warnings.simplefilter("error", RuntimeWarning)

    def try_input(content):
        try:
            TARGETS[target](content)
        except rfcli.RfcliError:
            pass
        except Exception as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if str(ROOT) in f.filename
            ]
            file = found / f"{target}-{frames[-1].name.strip('<_>')}-{type(error).__name__}"
            if not file.exists() or len(content) < file.stat().st_size:
                file.write_bytes(content)

    for content in samples(target):
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
        try_input(content)  # compiling must not count as a hang
    limits = [
        "-timeout=20",
        "-max_len=8000",
        "-rss_limit_mb=3000",
        f"-artifact_prefix={found}/{target}-",
    ]
    atheris.Setup([sys.argv[0], *limits, *flags, str(corpus)], try_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
