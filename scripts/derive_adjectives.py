"""Derive the `adjectives` dataset from WordNet 3.0, as Debian's wordnet-base installs it.

python scripts/derive_adjectives.py [WORDNET_FOLDER [OUTPUT_FOLDER]]
"""

import argparse
import gzip
from pathlib import Path

OTHER_PARTS_OF_SPEECH = ("noun", "verb", "adv")


def words(index: Path) -> set[str]:
    """The purely alphabetic entries of an index file. Lines that start with a space hold the licence."""
    entries = (line.partition(" ")[0] for line in index.read_text(encoding="ascii").splitlines())
    return {entry for entry in entries if entry.isalpha()}


def licence(index: Path) -> str:
    lines = index.read_text(encoding="ascii").splitlines()
    return "".join(line.strip().partition(" ")[2] + "\n" for line in lines if line.startswith(" "))


def derive(wordnet: Path, output: Path) -> None:
    adjectives = words(wordnet / "index.adj")
    others = set().union(*(words(wordnet / f"index.{part}") for part in OTHER_PARTS_OF_SPEECH))
    # A word that is both, such as "light", has no right answer.
    rows = [f"{word},{'adjective' if word in adjectives else 'other'}\n" for word in sorted(adjectives ^ others)]
    output.mkdir(parents=True, exist_ok=True)
    (output / "words.csv.gz").write_bytes(gzip.compress(("word,kind\n" + "".join(rows)).encode(), mtime=0))
    (output / "LICENSE").write_text(licence(wordnet / "index.adj"), encoding="ascii")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wordnet", nargs="?", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("output", nargs="?", type=Path, default=Path(__file__).parents[1] / "sample_data/adjectives")
    derive(**vars(parser.parse_args()))
