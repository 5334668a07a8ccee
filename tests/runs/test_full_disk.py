"""Training while the disk of the media folder is full."""

from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from tests.runs.studies import add_filmed_study, train
from tests.support.commands import run
from tests.support.disks import mounted, use_up


def test_train_names_the_full_disk_and_goes_on_once_there_is_room(
    videos, trunk_file, tmp_path, in_process
):
    with mounted(tmp_path / "disk") as disk:
        database_url = f"sqlite:///{tmp_path}/elsewhere.sqlite3"
        store = open_store(Settings(media_dir=disk / "media", database_url=database_url))
        study = add_filmed_study(store, videos[:2], trunk_file)
        train(store, study, split="1/1")  # With its caches, only the training process writes.
        use_up(disk)
        command = ["train", "cholec80", "--model", "resnet50", "--split", "1/1", "--seed", 5]
        told = run(store, *command, fails=True).stderr
        assert "The disk of the media folder is nearly full (0 MB free). Make room." in told
        (disk / "filler").unlink()
        train(store, study, split="1/1", seeds=[5])
        store.engine.dispose()
