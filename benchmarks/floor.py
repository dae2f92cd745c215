"""The bare work of a search, for framework.py: one request and one evaluator process for each candidate.

It writes the scores to scores.txt. Arguments: the model's URL, the task, the numbers of candidates and of workers.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit


def ask(url, prompt):
    connection = HTTPConnection(url.netloc)
    body = {"model": "instant", "messages": [{"role": "user", "content": prompt}]}
    connection.request("POST", f"{url.path}/chat/completions", json.dumps(body))
    return json.load(connection.getresponse())["choices"][0]["message"]["content"]


def main(url, task, candidates, workers):
    start, evaluator = Path("solve.py").read_text(), Path("evaluate.py").read_text()

    def candidate(number):
        reply = ask(urlsplit(url), f"{task} Answer with a SEARCH/REPLACE block.\n{start}")
        old, new = reply.partition("SEARCH\n")[2].partition("\n>>>>>>>")[0].split("\n=======\n")
        folder = Path(str(number))
        folder.mkdir()
        (folder / "solve.py").write_text(start.replace(old, new))
        return subprocess.check_output(["python", "-B", "-c", evaluator], cwd=folder, text=True).split()[-1]

    with ThreadPoolExecutor(int(workers)) as pool:
        Path("scores.txt").write_text("\n".join(pool.map(candidate, range(int(candidates)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
