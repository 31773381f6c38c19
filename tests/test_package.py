import os
import subprocess
import sys
import zipfile

from toy import ROOT


def test_a_wheel_runs_the_example_away_from_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")

    def snakemt(*arguments, folder=tmp_path):
        return subprocess.run(
            [sys.executable, "-m", "snakemt", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
            capture_output=True,
            text=True,
        )

    assert snakemt("init", "mine").returncode == 0
    assert "exists already" in snakemt("init", "mine").stderr
    done = snakemt("run", "clean", "--cores", "1", folder=tmp_path / "mine")
    assert done.returncode == 0, done.stderr
    assert str(tmp_path / "site" / "snakemt" / "bundle") in done.stderr
    assert '"read": 169197' in (tmp_path / "mine/results/clean/tatoeba/stats.json").read_text()
    assert (tmp_path / "mine/resources/tatoeba/ATTRIBUTION.md").exists()
