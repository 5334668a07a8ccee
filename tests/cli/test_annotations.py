from phasepanel.studies.file import preset_text
from phasepanel.studies.service import get_study
from tests.annotations.reading import write
from tests.support.commands import run


def test_annotations_prints_csv_that_it_reads_back(store, tmp_path):
    path = write(tmp_path, "id;frame;phase\n9;50;A, first\n9;1001;-1\n9;1300;=1+1", "9.csv")
    result = run(store, "annotations", path, "--fps", "25", "--video-pattern", "case_{id}")
    assert result.stdout.splitlines() == [
        "procedure,phase,start_s,end_s",
        'case_9,"A, first",2,40.04',
        "case_9,-1,40.04,52",
        "case_9,'=1+1,52,",
    ]
    assert "one row per change" in result.stderr
    assert run(store, "annotations", write(tmp_path, result.stdout)).stdout == result.stdout


def test_a_refusal_prints_no_rows(store, tmp_path):
    result = run(store, "annotations", write(tmp_path, "frame,phase\n0,A\n1,A"), fails=True)
    assert result.stdout == ""
    assert "--fps" in result.stderr


def test_a_study_file_that_is_not_unicode_says_so_and_takes_another_encoding(store, tmp_path):
    text = preset_text("cholec80").replace('"Preparation"', '"Příprava"')
    path = write(tmp_path, text.encode("cp1250"), "study.toml")
    assert "text in Windows-1252" in run(store, "study", "create", path).stderr
    run(store, "study", "update", path, "--encoding", "windows-1250")
    with store.read() as session:
        assert get_study(session, slug="cholec80").definition.phase_names[0] == "Příprava"


def test_score_prints_a_table(store, tmp_path):
    path = write(tmp_path, "phase,start,end\nA,0,5\nB,5,9")
    assert "100.0%" in run(store, "score", "--truth", path, "--predictions", path).stdout
