from concurrent.futures import ThreadPoolExecutor

import pytest

from phasepanel.db.schema import open_store
from phasepanel.db.store import Store
from phasepanel.errors import UserError
from phasepanel.settings import Settings
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from tests.support.studies import add_study


def test_concurrent_updates_from_several_connections_are_all_kept(each_store):
    study = add_study(each_store)

    def count_ten(_):
        own = Store(each_store.settings)
        for _ in range(10):
            with own.write() as session:
                lock_study(session, study_id=study.id).protocol_hash += "+"
        own.engine.dispose()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count_ten, range(8)))
    with each_store.read() as session:
        assert session.get_one(Study, study.id).protocol_hash == study.protocol_hash + "+" * 80


def test_a_worker_stops_at_a_foreign_schema_or_media_folder(postgres, postgres_store, tmp_path):
    with pytest.raises(UserError, match="schema is not this version's"):
        open_store(
            Settings(media_dir=tmp_path, database_url=postgres.new_database()), migrate=False
        )
    elsewhere = Settings(media_dir=tmp_path, database_url=postgres_store.settings.database_url)
    with pytest.raises(UserError, match="not the media folder of this database"):
        open_store(elsewhere, migrate=False)
