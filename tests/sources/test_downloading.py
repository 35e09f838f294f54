"""`cogcast missing`, `fetch` and `check`."""

import http.server
import random
import threading

import pytest
from studies import DXSUM, cogcast, scan, settings, succeeds, write

LISTED = """image_id,subject_id,image_date,image_type,image_description
1,999_S_9001,2010-01-10,MRI,MPRAGE
2,999_S_9001,2010-01-10,MRI,MPR; GradWarp; N3
3,999_S_9001,2010-01-20,PET,"AV45 Co-registered, Averaged"
4,999_S_9001,2011-01-10,MRI,MPRAGE
5,999_S_9002,2010-01-10,MRI,MPRAGE
"""
TABLES = {"DXSUM.csv": DXSUM + "999_S_9002,9002,bl,2010-01-15,1", "Study_All_Images_07Sep2026.csv": LISTED}


@pytest.mark.parametrize(("on_disk", "wanted"), [({}, "2,3\n"), ({scan(1): "x"}, "3\n")])
def test_missing_lists_the_best_scans_of_the_tasks_visits(tmp_path, on_disk, wanted):
    succeeds(tmp_path, "missing", config=settings(write(tmp_path / "data", TABLES | on_disk)))
    assert (tmp_path / "missing_images.txt").read_text() == wanted


def test_check_counts_without_writing(tmp_path):
    past_the_horizon = {"DXSUM.csv": TABLES["DXSUM.csv"] + "\n999_S_9002,9002,m36,2013-01-15,1"}
    data = write(tmp_path / "data", TABLES | past_the_horizon | {scan(1): "x"})
    said = succeeds(tmp_path, "check", config=settings(data))
    for line in (
        "2 people with 4 visits",
        "1  selected",
        "1  pMCI",
        "1  excluded: never MCI",
        "table MMSE",
        "too few people",
    ):
        assert line in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.yaml", "data"]


@pytest.fixture
def server(tmp_path):
    """Serves a zip in ranges, and hangs up after 200 kB of each."""
    content = (write(tmp_path, {"served.zip": {"a": random.Random(0).randbytes(500_000)}}) / "served.zip").read_bytes()
    starts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "expired" in self.path:
                self.send_error(403)
                return
            starts.append(start := int(self.headers.get("Range", "bytes=0-")[6:-1]))
            body = b"<html>Log in</html>" if "login" in self.path else content[start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:200_000])

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}", content, starts
        running.shutdown()


def test_fetch_resumes_and_keeps_namesakes_apart(tmp_path, server):
    address, content, starts = server
    write(
        tmp_path,
        {"urls.csv": f'url\r\n"{address}/1/my%20set.zip"\r\n{address}/2/my%20set.zip\r\n{address}/3?f=..%2Fmeta.zip'},
    )
    succeeds(tmp_path, "fetch", "urls.csv", config=settings("data"))
    assert [path.read_bytes() for path in (tmp_path / "data").glob("*.zip")] == [content] * 3
    assert (tmp_path / "data" / "meta.zip").exists()
    assert starts.count(0) == 3 < len(starts)
    starts.clear()
    succeeds(tmp_path, "fetch", "urls.csv")
    assert not starts


def test_fetch_names_what_failed_and_fetches_the_rest(tmp_path, server):
    write(tmp_path, {"urls.csv": "".join(f"{server[0]}/{name}.zip\n" for name in ("expired", "login", "good"))})
    run = cogcast(tmp_path, "fetch", "urls.csv", config=settings("data"))
    assert run.returncode
    assert "expired.zip: 403" in run.stdout
    assert "login.zip: what came is not a zip" in run.stdout
    assert [path.name for path in (tmp_path / "data").glob("*.zip")] == ["good.zip"]
