-- Synthetic: no patient or participant. Written by tests/db/store_format.py.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0012');
CREATE TABLE answers (
	question_id INTEGER NOT NULL, 
	prompt TEXT NOT NULL, 
	round VARCHAR(32) NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_answers PRIMARY KEY (question_id, prompt, round), 
	CONSTRAINT fk_answers_question_id FOREIGN KEY(question_id) REFERENCES responses (question_id) ON DELETE CASCADE
);
INSERT INTO "answers" VALUES(1,'phase','alone','Preparation');
INSERT INTO "answers" VALUES(1,'confidence','alone','3');
INSERT INTO "answers" VALUES(2,'phase','alone','Calot triangle dissection');
INSERT INTO "answers" VALUES(2,'confidence','alone','4');
INSERT INTO "answers" VALUES(3,'phase','alone','Calot triangle dissection');
INSERT INTO "answers" VALUES(3,'confidence','alone','3');
INSERT INTO "answers" VALUES(4,'phase','alone','Preparation');
INSERT INTO "answers" VALUES(4,'confidence','alone','3');
INSERT INTO "answers" VALUES(5,'phase','alone','Preparation');
INSERT INTO "answers" VALUES(5,'confidence','alone','4');
INSERT INTO "answers" VALUES(6,'phase','alone','Calot triangle dissection');
INSERT INTO "answers" VALUES(6,'confidence','alone','5');
INSERT INTO "answers" VALUES(7,'phase','alone','Calot triangle dissection');
INSERT INTO "answers" VALUES(7,'confidence','alone','2');
INSERT INTO "answers" VALUES(8,'phase','alone','Calot triangle dissection');
INSERT INTO "answers" VALUES(8,'confidence','alone','4');
CREATE TABLE "assignments" (
	participant_id INTEGER NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	seat INTEGER, 
	taken_back_at DATETIME, 
	CONSTRAINT pk_assignments PRIMARY KEY (participant_id, procedure_id), 
	CONSTRAINT fk_assignments_participant_id FOREIGN KEY(participant_id) REFERENCES participants (id) ON DELETE CASCADE, 
	CONSTRAINT fk_assignments_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id)
);
INSERT INTO "assignments" VALUES(1,1,NULL,NULL);
INSERT INTO "assignments" VALUES(2,1,1,NULL);
CREATE TABLE "audit_events" (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	study_id INTEGER, 
	action TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	details JSON NOT NULL, 
	CONSTRAINT pk_audit_events PRIMARY KEY (id), 
	CONSTRAINT fk_audit_events_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
INSERT INTO "audit_events" VALUES(1,'2027-01-04 21:34:51.180457','Synthetic',1,'Created the study','study_created','{}');
CREATE TABLE "draws" (
	procedure_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	cut_key TEXT NOT NULL, 
	shortfall TEXT, 
	ready BOOLEAN NOT NULL, 
	folder TEXT NOT NULL, 
	rejected JSON NOT NULL, list_key TEXT, 
	CONSTRAINT pk_draws PRIMARY KEY (procedure_id), 
	CONSTRAINT fk_draws_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE
);
INSERT INTO "draws" VALUES(1,'1:ac7efa0095c21647cc3236a372c14afe','2:df918cbb13db8ad8cf2832ec470b4981',NULL,1,'x2391859349f5448c','[]',NULL);
INSERT INTO "draws" VALUES(2,'1:e5e07155dd20df02f9293f41fe9b5509','2:4e036a0a3dd50e8772196bedf39d3f1c',NULL,1,'x5ae3d7e665548900','[]',NULL);
CREATE TABLE feature_sets (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	pretrained_on TEXT, 
	contents JSON NOT NULL, 
	digest TEXT NOT NULL, 
	CONSTRAINT pk_feature_sets PRIMARY KEY (id), 
	CONSTRAINT fk_feature_sets_study_id_studies FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_feature_sets_study_id_name UNIQUE (study_id, name)
);
CREATE TABLE feedback (
	participant_id INTEGER NOT NULL, 
	condition TEXT NOT NULL, 
	difficulty INTEGER NOT NULL, 
	landmarks TEXT NOT NULL, 
	length_sufficient BOOLEAN, 
	comment TEXT, 
	answers JSON NOT NULL, 
	CONSTRAINT pk_feedback PRIMARY KEY (participant_id, condition), 
	CONSTRAINT fk_feedback_participant_id FOREIGN KEY(participant_id) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "feedback" VALUES(1,'frame',3,'scissors, bleeding',NULL,NULL,'{}');
INSERT INTO "feedback" VALUES(1,'snippet',1,'vessels, colour of the tissue, smoke',0,NULL,'{}');
INSERT INTO "feedback" VALUES(2,'frame',1,'Synthetic: é, 外科, "quotes", \ and
a second line',NULL,NULL,'{}');
INSERT INTO "feedback" VALUES(2,'snippet',4,'Synthetic: é, 外科, "quotes", \ and
a second line',1,NULL,'{}');
CREATE TABLE flags (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	second INTEGER NOT NULL, 
	"view" TEXT NOT NULL, 
	masks JSON NOT NULL, 
	kind VARCHAR(32) NOT NULL, 
	start_s DOUBLE NOT NULL, 
	end_s DOUBLE NOT NULL, 
	frame_s DOUBLE NOT NULL, 
	score DOUBLE NOT NULL, 
	rectangle JSON, 
	fine_with JSON, 
	in_bulk BOOLEAN NOT NULL, 
	restriction TEXT, 
	state VARCHAR(32) NOT NULL, 
	CONSTRAINT pk_flags PRIMARY KEY (id), 
	CONSTRAINT fk_flags_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE, 
	CONSTRAINT uq_flags_public_id UNIQUE (public_id)
);
CREATE TABLE folds (
	run_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	procedures JSON NOT NULL, 
	job_id INTEGER, 
	epochs JSON NOT NULL, 
	record JSON, 
	CONSTRAINT pk_folds PRIMARY KEY (run_id, number), 
	CONSTRAINT fk_folds_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE SET NULL, 
	CONSTRAINT fk_folds_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE held_out (
	run_id INTEGER NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	fold INTEGER, 
	counts JSON NOT NULL, 
	CONSTRAINT pk_held_out PRIMARY KEY (run_id, procedure_id), 
	CONSTRAINT fk_held_out_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE, 
	CONSTRAINT fk_held_out_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE installation (
	id INTEGER NOT NULL, 
	mark TEXT NOT NULL, 
	served_url TEXT, 
	served_at DATETIME, 
	CONSTRAINT pk_installation PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES(1,'x244f1f6cb2c821c8',NULL,NULL);
CREATE TABLE invitations (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	role VARCHAR(32) NOT NULL, 
	hash TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_invitations PRIMARY KEY (id), 
	CONSTRAINT fk_invitations_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_invitations_hash UNIQUE (hash), 
	CONSTRAINT uq_invitations_public_id UNIQUE (public_id)
);
CREATE TABLE item_references (
	item_id INTEGER NOT NULL, 
	prompt TEXT NOT NULL, 
	source VARCHAR(32) NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_item_references PRIMARY KEY (item_id, prompt, source), 
	CONSTRAINT fk_item_references_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE
);
INSERT INTO "item_references" VALUES(1,'phase','annotation','Preparation');
INSERT INTO "item_references" VALUES(2,'phase','annotation','Calot triangle dissection');
INSERT INTO "item_references" VALUES(3,'phase','annotation','Preparation');
INSERT INTO "item_references" VALUES(4,'phase','annotation','Calot triangle dissection');
CREATE TABLE "items" (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	second INTEGER NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	sharpness DOUBLE, 
	brightness DOUBLE, 
	flatness DOUBLE, 
	clearance VARCHAR(32) NOT NULL, 
	carried_over BOOLEAN NOT NULL, 
	CONSTRAINT pk_items PRIMARY KEY (id), 
	CONSTRAINT fk_items_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE, 
	CONSTRAINT uq_items_public_id UNIQUE (public_id)
);
INSERT INTO "items" VALUES(1,'x459a078b4bb3f99a',1,50,'active',NULL,NULL,NULL,'signed_off',0);
INSERT INTO "items" VALUES(2,'xbe27fb0b97ebf6d3',1,150,'active',NULL,NULL,NULL,'signed_off',0);
INSERT INTO "items" VALUES(3,'xe59e3ebabfee5a1e',2,50,'active',NULL,NULL,NULL,'signed_off',0);
INSERT INTO "items" VALUES(4,'x03767484009eedc6',2,150,'active',NULL,NULL,NULL,'signed_off',0);
CREATE TABLE job_dependencies (
	job_id INTEGER NOT NULL, 
	needs_id INTEGER NOT NULL, 
	CONSTRAINT pk_job_dependencies PRIMARY KEY (job_id, needs_id), 
	CONSTRAINT fk_job_dependencies_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_job_dependencies_needs_id FOREIGN KEY(needs_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_dependencies" VALUES(2,1);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	queue VARCHAR(32) NOT NULL, 
	payload JSON NOT NULL, 
	"key" TEXT NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	attempt INTEGER NOT NULL, 
	silences INTEGER NOT NULL, 
	progress DOUBLE NOT NULL, 
	message TEXT NOT NULL, 
	log TEXT NOT NULL, 
	result JSON, 
	created_at DATETIME NOT NULL, 
	sent_at DATETIME, 
	started_at DATETIME, 
	heartbeat_at DATETIME, 
	ended_at DATETIME, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT fk_jobs_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_jobs_public_id UNIQUE (public_id)
);
INSERT INTO "jobs" VALUES(1,'x78d4ed96e76a7749',1,'prepare','Synthetic','media','{"procedure_id": 0, "key": ""}','c35dc2ac8f3d4ba4003969faa87884ac','queued',0,0,0.0,'','',NULL,'2027-01-04 21:34:51.176281',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,'x229f11b8ab0c033d',1,'prepare','Synthetic','media','{"procedure_id": -1, "key": ""}','041b358eb74028023fd97c79cc92e9c9','queued',0,0,0.0,'','',NULL,'2027-01-04 21:34:51.176787',NULL,NULL,NULL,NULL);
CREATE TABLE links (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	cohort VARCHAR(32) NOT NULL, 
	code TEXT, 
	researcher_id INTEGER, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_links PRIMARY KEY (id), 
	CONSTRAINT fk_links_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_researcher_id FOREIGN KEY(researcher_id) REFERENCES researchers (id)
);
INSERT INTO "links" VALUES(1,1,'live','1f0997170ac34843',NULL,'2027-01-04 21:34:51.146153',NULL);
INSERT INTO "links" VALUES(2,1,'pilot','d8b2d342e224ba3f',NULL,'2027-01-04 21:34:51.146154',NULL);
CREATE TABLE memberships (
	researcher_id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	role VARCHAR(32) NOT NULL, 
	CONSTRAINT pk_memberships PRIMARY KEY (researcher_id, study_id), 
	CONSTRAINT fk_memberships_researcher_id FOREIGN KEY(researcher_id) REFERENCES researchers (id) ON DELETE CASCADE, 
	CONSTRAINT fk_memberships_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE TABLE "participants" (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	cohort VARCHAR(32) NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	protocol_hash TEXT NOT NULL, 
	code_hash TEXT NOT NULL, 
	profile JSON NOT NULL, 
	arm JSON NOT NULL, 
	section INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	active_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	review_ended_at DATETIME, 
	excluded_reason TEXT, 
	preview_id INTEGER, 
	language TEXT DEFAULT 'en' NOT NULL, 
	personal_link_id INTEGER, section_ended_at DATETIME, 
	CONSTRAINT pk_participants PRIMARY KEY (id), 
	CONSTRAINT uq_participants_code_hash UNIQUE (code_hash), 
	CONSTRAINT fk_participants_preview_id FOREIGN KEY(preview_id) REFERENCES links (id) ON DELETE CASCADE, 
	CONSTRAINT uq_participants_public_id UNIQUE (public_id), 
	CONSTRAINT fk_participants_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT fk_participants_personal_link_id FOREIGN KEY(personal_link_id) REFERENCES personal_links (id) ON DELETE SET NULL
);
INSERT INTO "participants" VALUES(1,'xfa69052d29413817',1,'simulated','finished','2d91f4f586ae0c576681226f9d40d90d','bf186b87a2c80a4126a329c16141bcbd','{"profession": "Medical Student", "expertise": "Viewer", "cases": "<50", "took_part_before": "No"}','["frame", "snippet"]',2,'2027-01-04 21:34:51.190890','2027-01-04 21:34:51.203846','2027-01-04 21:34:51.204340',NULL,NULL,NULL,'en',NULL,'2027-01-04 21:34:51.202565');
INSERT INTO "participants" VALUES(2,'xd5f4d416193d2ebb',1,'live','finished','2d91f4f586ae0c576681226f9d40d90d','b1ba97a5458f82e9af61406abac373a3','{"profession": "Consultant", "expertise": "Independent Surgeon", "cases": "200-500", "took_part_before": "No"}','["frame", "snippet"]',2,'2027-01-04 21:34:51.213792','2027-01-04 21:34:51.219368','2027-01-04 21:34:51.219803',NULL,NULL,NULL,'en',NULL,'2027-01-04 21:34:51.218265');
CREATE TABLE personal_links (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	batch INTEGER NOT NULL, 
	"group" TEXT, 
	code TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	opened BOOLEAN NOT NULL, 
	consented BOOLEAN NOT NULL, 
	finished BOOLEAN NOT NULL, 
	CONSTRAINT pk_personal_links PRIMARY KEY (id), 
	CONSTRAINT fk_personal_links_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_personal_links_key UNIQUE ("key"), 
	CONSTRAINT uq_personal_links_public_id UNIQUE (public_id)
);
CREATE TABLE "predictions" (
	run_id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	fold INTEGER, 
	answer TEXT, 
	probability DOUBLE, 
	prompt TEXT DEFAULT 'phase' NOT NULL, 
	CONSTRAINT pk_predictions PRIMARY KEY (run_id, item_id, prompt), 
	CONSTRAINT fk_predictions_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_predictions_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE
);
INSERT INTO "predictions" VALUES(1,1,NULL,'Preparation',3.33333333333333314829e-01,'phase');
INSERT INTO "predictions" VALUES(1,2,NULL,'Calot triangle dissection',3.33333333333333314829e-01,'phase');
INSERT INTO "predictions" VALUES(1,3,NULL,'Preparation',3.33333333333333314829e-01,'phase');
INSERT INTO "predictions" VALUES(1,4,NULL,'Calot triangle dissection',3.33333333333333314829e-01,'phase');
CREATE TABLE "procedures" (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	attributes JSON NOT NULL, 
	crop JSON, 
	crop_eye TEXT NOT NULL, 
	masks JSON NOT NULL, 
	shown BOOLEAN NOT NULL, 
	withdrawn BOOLEAN NOT NULL, 
	annotations JSON, listed JSON, 
	CONSTRAINT pk_procedures PRIMARY KEY (id), 
	CONSTRAINT fk_procedures_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_procedures_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "procedures" VALUES(1,1,'case000','{}',NULL,'both','[]',1,0,NULL,NULL);
INSERT INTO "procedures" VALUES(2,1,'case001','{}',NULL,'both','[]',0,0,NULL,NULL);
CREATE TABLE "questions" (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	participant_id INTEGER NOT NULL, 
	stimulus_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	role VARCHAR(32) NOT NULL, 
	served_at DATETIME, 
	condition TEXT NOT NULL, 
	CONSTRAINT pk_questions PRIMARY KEY (id), 
	CONSTRAINT fk_questions_participant_id FOREIGN KEY(participant_id) REFERENCES participants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_questions_public_id UNIQUE (public_id), 
	CONSTRAINT uq_questions_participant_id_position UNIQUE (participant_id, position), 
	CONSTRAINT fk_questions_stimulus_id FOREIGN KEY(stimulus_id) REFERENCES stimuli (id)
);
INSERT INTO "questions" VALUES(1,'x84648a5ff99c38f4',1,1,1,'main',NULL,'frame');
INSERT INTO "questions" VALUES(2,'xd5926d9a80f48349',1,3,2,'main',NULL,'frame');
INSERT INTO "questions" VALUES(3,'x6770fee2ec79ab88',1,4,3,'main',NULL,'snippet');
INSERT INTO "questions" VALUES(4,'x99133ffa55a111e9',1,2,4,'main',NULL,'snippet');
INSERT INTO "questions" VALUES(5,'x8b8d2b7d4cb9b27f',2,1,1,'main',NULL,'frame');
INSERT INTO "questions" VALUES(6,'x34466c0a2e449869',2,3,2,'main',NULL,'frame');
INSERT INTO "questions" VALUES(7,'x5f0a9813c3b4e6c8',2,2,3,'main',NULL,'snippet');
INSERT INTO "questions" VALUES(8,'x80d562a54e3259d1',2,4,4,'main',NULL,'snippet');
CREATE TABLE recording_parts (
	procedure_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	duration_s DOUBLE NOT NULL, 
	size BIGINT NOT NULL, 
	modified_ns BIGINT NOT NULL, width INTEGER, height INTEGER, fps DOUBLE, 
	CONSTRAINT pk_recording_parts PRIMARY KEY (procedure_id, position), 
	CONSTRAINT fk_recording_parts_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE
);
INSERT INTO "recording_parts" VALUES(1,0,'/case000.mp4','case000',200.0,0,0,NULL,NULL,NULL);
INSERT INTO "recording_parts" VALUES(2,0,'/case001.mp4','case001',200.0,0,0,NULL,NULL,NULL);
CREATE TABLE replies (
	run_id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	prompt TEXT NOT NULL, 
	pictures_key TEXT NOT NULL, 
	request_key TEXT NOT NULL, 
	text TEXT NOT NULL, 
	verdict VARCHAR(32) NOT NULL, 
	served_by TEXT, 
	received_at DATETIME NOT NULL, 
	CONSTRAINT pk_replies PRIMARY KEY (run_id, item_id, prompt), 
	CONSTRAINT fk_replies_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_replies_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE
);
CREATE TABLE researchers (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	name_key TEXT NOT NULL, 
	password_hash TEXT, 
	is_owner BOOLEAN NOT NULL, 
	failed_sign_ins INTEGER NOT NULL, 
	locked_until DATETIME, 
	CONSTRAINT pk_researchers PRIMARY KEY (id), 
	CONSTRAINT uq_researchers_name_key UNIQUE (name_key), 
	CONSTRAINT uq_researchers_public_id UNIQUE (public_id)
);
INSERT INTO "researchers" VALUES(1,'xd217d2b25a95f02e','owner','owner',NULL,1,0,NULL);
CREATE TABLE reservations (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	role VARCHAR(32) NOT NULL, 
	CONSTRAINT pk_reservations PRIMARY KEY (id), 
	CONSTRAINT fk_reservations_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE, 
	CONSTRAINT fk_reservations_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_reservations_item_id UNIQUE (item_id)
);
CREATE TABLE "responses" (
	question_id INTEGER NOT NULL, 
	outcome VARCHAR(32) NOT NULL, 
	response_ms INTEGER, 
	replays INTEGER NOT NULL, 
	late BOOLEAN NOT NULL, 
	received_at DATETIME NOT NULL, second_outcome VARCHAR(32), second_response_ms INTEGER, 
	CONSTRAINT pk_responses PRIMARY KEY (question_id), 
	CONSTRAINT fk_responses_question_id FOREIGN KEY(question_id) REFERENCES questions (id) ON DELETE CASCADE
);
INSERT INTO "responses" VALUES(1,'answered',19900,0,0,'2027-01-04 21:34:51.200453',NULL,NULL);
INSERT INTO "responses" VALUES(2,'answered',5670,0,0,'2027-01-04 21:34:51.200452',NULL,NULL);
INSERT INTO "responses" VALUES(3,'answered',21004,0,0,'2027-01-04 21:34:51.203462',NULL,NULL);
INSERT INTO "responses" VALUES(4,'answered',24524,0,0,'2027-01-04 21:34:51.203461',NULL,NULL);
INSERT INTO "responses" VALUES(5,'answered',10313,0,0,'2027-01-04 21:34:51.216798',NULL,NULL);
INSERT INTO "responses" VALUES(6,'answered',3174,0,0,'2027-01-04 21:34:51.216798',NULL,NULL);
INSERT INTO "responses" VALUES(7,'answered',19418,0,0,'2027-01-04 21:34:51.219020',NULL,NULL);
INSERT INTO "responses" VALUES(8,'answered',22259,1,0,'2027-01-04 21:34:51.219019',NULL,NULL);
CREATE TABLE restrictions (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	study TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	details JSON NOT NULL, 
	lifts TEXT, 
	CONSTRAINT pk_restrictions PRIMARY KEY (id), 
	CONSTRAINT uq_restrictions_public_id UNIQUE (public_id)
);
CREATE TABLE "runs" (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	model TEXT NOT NULL, 
	recipe TEXT NOT NULL, 
	fraction DOUBLE NOT NULL, 
	fixed_split TEXT, 
	seed INTEGER, 
	settings JSON NOT NULL, 
	phases JSON NOT NULL, 
	inputs JSON NOT NULL, 
	inputs_changed BOOLEAN NOT NULL, 
	"key" TEXT, 
	answered INTEGER NOT NULL, 
	base_id INTEGER, 
	created_at DATETIME NOT NULL, 
	completed_at DATETIME, 
	asked_length_s INTEGER, 
	pretrained_on TEXT, 
	job_id INTEGER, 
	CONSTRAINT pk_runs PRIMARY KEY (id), 
	CONSTRAINT fk_runs_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_runs_public_id UNIQUE (public_id), 
	CONSTRAINT fk_runs_base_id FOREIGN KEY(base_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_runs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE SET NULL
);
INSERT INTO "runs" VALUES(1,'x5e991a4d1b968062',1,'synthetic','external',1.0,NULL,NULL,'{}','[]','{}',0,'synthetic',0,NULL,'2027-01-04 21:34:51.172717','2027-01-04 21:34:51.172106',NULL,NULL,NULL);
CREATE TABLE screenings (
	procedure_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	CONSTRAINT pk_screenings PRIMARY KEY (procedure_id, "key"), 
	CONSTRAINT fk_screenings_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE
);
CREATE TABLE segments (
	id INTEGER NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	start_s DOUBLE NOT NULL, 
	end_s DOUBLE NOT NULL, 
	excluded BOOLEAN NOT NULL, 
	CONSTRAINT pk_segments PRIMARY KEY (id), 
	CONSTRAINT fk_segments_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE
);
INSERT INTO "segments" VALUES(1,1,'Preparation',0.0,100.0,0);
INSERT INTO "segments" VALUES(2,1,'Calot triangle dissection',100.0,200.0,0);
INSERT INTO "segments" VALUES(3,2,'Preparation',0.0,100.0,0);
INSERT INTO "segments" VALUES(4,2,'Calot triangle dissection',100.0,200.0,0);
CREATE TABLE sign_offs (
	id INTEGER NOT NULL, 
	procedure_id INTEGER NOT NULL, 
	seconds JSON NOT NULL, 
	"view" TEXT NOT NULL, 
	masks JSON NOT NULL, 
	length_s INTEGER NOT NULL, 
	CONSTRAINT pk_sign_offs PRIMARY KEY (id), 
	CONSTRAINT fk_sign_offs_procedure_id FOREIGN KEY(procedure_id) REFERENCES procedures (id) ON DELETE CASCADE
);
INSERT INTO "sign_offs" VALUES(1,1,'[50, 150]','d9b1ad2bb9bf249662f02b0af0283bca','[]',10);
INSERT INTO "sign_offs" VALUES(2,2,'[50, 150]','c8247e1a2ff6167b9681e95750171c46','[]',10);
CREATE TABLE "stimuli" (
	id INTEGER NOT NULL, 
	item_id INTEGER NOT NULL, 
	length_s INTEGER NOT NULL, 
	path TEXT, 
	CONSTRAINT pk_stimuli PRIMARY KEY (id), 
	CONSTRAINT fk_stimuli_item_id FOREIGN KEY(item_id) REFERENCES items (id) ON DELETE CASCADE, 
	CONSTRAINT uq_stimuli_item_id_length_s UNIQUE (item_id, length_s)
);
INSERT INTO "stimuli" VALUES(1,1,0,'studies/1/stimuli/x2391859349f5448c/1.jpg');
INSERT INTO "stimuli" VALUES(2,1,10,'studies/1/stimuli/x2391859349f5448c/2.jpg');
INSERT INTO "stimuli" VALUES(3,2,0,'studies/1/stimuli/x2391859349f5448c/3.jpg');
INSERT INTO "stimuli" VALUES(4,2,10,'studies/1/stimuli/x2391859349f5448c/4.jpg');
INSERT INTO "stimuli" VALUES(5,3,0,'studies/1/stimuli/x5ae3d7e665548900/5.jpg');
INSERT INTO "stimuli" VALUES(6,3,10,'studies/1/stimuli/x5ae3d7e665548900/6.jpg');
INSERT INTO "stimuli" VALUES(7,4,0,'studies/1/stimuli/x5ae3d7e665548900/7.jpg');
INSERT INTO "stimuli" VALUES(8,4,10,'studies/1/stimuli/x5ae3d7e665548900/8.jpg');
CREATE TABLE "studies" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	slug TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	created_at DATETIME NOT NULL, 
	status_changed_at DATETIME NOT NULL, 
	frozen_definition TEXT, 
	frozen_at DATETIME, 
	protocol_hash TEXT NOT NULL, 
	wording JSON NOT NULL, 
	allocation VARCHAR(32) NOT NULL, 
	consent_confirmed BOOLEAN NOT NULL, suggesting_runs JSON, 
	CONSTRAINT uq_studies_slug UNIQUE (slug)
);
INSERT INTO "studies" VALUES(1,'cholec80','{"format":1,"slug":"cholec80","title":"Synthetic","synthetic_video":false,"seed":1,"languages":["en"],"phases":[{"name":"Preparation","description":"Ports and instruments come in, and the gallbladder is found and lifted.","aliases":[]},{"name":"Calot triangle dissection","description":"Tissue at the neck of the gallbladder is cleared until the cystic duct and artery stand free.","aliases":["Carlot triangle dissection"]},{"name":"Clipping and cutting","description":"The cystic duct and artery are clipped, then divided.","aliases":["ClippingCutting"]},{"name":"Gallbladder dissection","description":"The gallbladder is separated from its bed in the liver.","aliases":[]},{"name":"Gallbladder packaging","description":"The freed gallbladder is placed in a retrieval bag.","aliases":[]},{"name":"Cleaning and coagulation","description":"The liver bed is rinsed and suctioned, and bleeding points are coagulated.","aliases":["CleaningCoagulation"]},{"name":"Gallbladder retraction","description":"The bag with the gallbladder is drawn out through a port.","aliases":["Gallbladder extraction"]}],"prompts":[],"labels":{"exclude":["out of body","idle"],"ignore":[]},"sampling":{"items":2,"central_fraction":0.9,"sd_fraction":0.1,"spacing_s":30,"long_phase_s":600,"attempts":20},"conditions":[{"name":"frame","length_s":0,"model":"resnet50","assist":null,"show_probability":false},{"name":"snippet","length_s":10,"model":"lstm10","assist":null,"show_probability":false}],"picture":{"eye":"both","masks":[]},"texts":{"aim":"We want to learn how well people recognise the phase of an operation from one picture or a few seconds of video, and how computer models do on the very same questions.","consent":"I take part voluntarily, and agree that my answers are stored and published without anything that identifies me.","contact":"","approval":"","retention":"","minutes":30,"results_url":""},"design":{"order":"fixed","readers_per_procedure":1,"procedures_per_reader":1,"washout_days":0,"ask_phase":true,"ask_confidence":true,"further_readers":false,"anchor_items":0,"anchor_procedures":[],"practice_items":0,"practice_procedures":[],"cannot_tell":false,"review":false,"own_feedback":"each_section"},"access":{"link":"coded","starts_per_hour":500,"quotas":{}},"profile":[{"key":"profession","label":"Your profession","options":["Medical Student","Resident","Fellow","Consultant"],"required":true},{"key":"expertise","label":"Your role in this kind of operation","options":["Viewer","Assistant","Supervised Surgeon","Independent Surgeon"],"required":true},{"key":"cases","label":"Cases you have assisted","options":["<50","50-100","100-200","200-500",">500"],"required":true},{"key":"took_part_before","label":"Have you taken part in this study before?","options":["No","Yes"],"required":true}],"feedback":[],"training":{"recipe":"paper","trunk":"resnet50.tv_in1k","trunk_file":null,"trunk_mean":[],"trunk_std":[],"pretrained_on":null,"recordings_from":null,"folds":5,"group_folds_by":null,"epochs":30,"batch_frames":null,"image_size":224,"normalisation":"imagenet","augment_probability":0.5,"rotation_degrees":15.0,"trunk_learning_rate":0.0001,"head_learning_rate":0.001,"tecno_learning_rate":0.0005},"analysis":{"group_by":"profession","groups":{"Medical Students":["Medical Student"],"Surgical Trainees":["Resident","Fellow"],"Consultants":["Consultant"]},"margin_points":5.0,"alpha":0.05,"primary":[],"secondary":{},"names":{},"subgroups":[],"exclude":{"profile":{},"median_response_under_ms":0,"failures_over_fraction":1.0},"runs":{},"landmarks":{"Surgical tools":{"Surgical Tools":["tool","instrument","instrumentation","instument","intrument","instrumnet","insturment","device","equipment","scissors","scisors","sissors","forceps","grasper","suction","hook","bipolar","irrigator","clipper","clip applier"],"Movements & Gestures":["movement","movment","mouvement","motion","moving","move","gesture","gesure","action","maneuver","manoeuvre","movement of tools","movement of the tools","moving tools","tool movement","movement of instruments","movement of the instruments","moving instruments","instrument movement","actions done by instruments"],"Clips":["clip","clipping","hem-o-lok","hem-o-lock","hemolok","hemolock","hemoclip"],"Trocars":["trocar","trocard","trochar","troacar","port"],"Endobag":["endobag","endo bag","endocatch","bag","specimen bag","retrieval bag"]},"Organs":{"Anatomic Structures":["anatomy","anatomie","antomy","anatomic","anatomical","anatomic structure","anatomical structure","anatomical landmark","structure","organ"],"Tissue Status":["tissue","tisue","tissue state","tissue status","tissue damage","tissue deformation","state of tissues","state of the tissues","organ state","state of organs","state of the organs","organ deformation","damage to tissues","deformation","damage"],"Blood & Bleeding":["blood","bleed","bleeding","bleding","hemorrhage","haemorrhage"],"Fat":["fat","fatty tissue","fat tissue","adipose","adipose tissue"],"Artery & Veins":["artery","arterie","artey","vein","vien","vessel","vesel","blood vessel","cystic artery"],"Gallbladder":["gallbladder","gall bladder","galbladder","gallblader"],"Liver":["liver","liver bed"],"Cystic Duct":["duct","cystic duct","bile duct"],"Calot''s Triangle":["calot","calot''s triangle","calot triangle","triangle of calot"]}}},"translations":{},"translated_from":{}}','open','2027-01-04 21:34:51.145368','2027-01-04 21:34:51.145374','{"format":1,"slug":"cholec80","title":"Synthetic","synthetic_video":false,"seed":1,"languages":["en"],"phases":[{"name":"Preparation","description":"Ports and instruments come in, and the gallbladder is found and lifted.","aliases":[]},{"name":"Calot triangle dissection","description":"Tissue at the neck of the gallbladder is cleared until the cystic duct and artery stand free.","aliases":["Carlot triangle dissection"]},{"name":"Clipping and cutting","description":"The cystic duct and artery are clipped, then divided.","aliases":["ClippingCutting"]},{"name":"Gallbladder dissection","description":"The gallbladder is separated from its bed in the liver.","aliases":[]},{"name":"Gallbladder packaging","description":"The freed gallbladder is placed in a retrieval bag.","aliases":[]},{"name":"Cleaning and coagulation","description":"The liver bed is rinsed and suctioned, and bleeding points are coagulated.","aliases":["CleaningCoagulation"]},{"name":"Gallbladder retraction","description":"The bag with the gallbladder is drawn out through a port.","aliases":["Gallbladder extraction"]}],"prompts":[],"labels":{"exclude":["out of body","idle"],"ignore":[]},"sampling":{"items":2,"central_fraction":0.9,"sd_fraction":0.1,"spacing_s":30,"long_phase_s":600,"attempts":20},"conditions":[{"name":"frame","length_s":0,"model":"resnet50","assist":null,"show_probability":false},{"name":"snippet","length_s":10,"model":"lstm10","assist":null,"show_probability":false}],"picture":{"eye":"both","masks":[]},"texts":{"aim":"We want to learn how well people recognise the phase of an operation from one picture or a few seconds of video, and how computer models do on the very same questions.","consent":"I take part voluntarily, and agree that my answers are stored and published without anything that identifies me.","contact":"","approval":"","retention":"","minutes":30,"results_url":""},"design":{"order":"fixed","readers_per_procedure":1,"procedures_per_reader":1,"washout_days":0,"ask_phase":true,"ask_confidence":true,"further_readers":false,"anchor_items":0,"anchor_procedures":[],"practice_items":0,"practice_procedures":[],"cannot_tell":false,"review":false,"own_feedback":"each_section"},"access":{"link":"coded","starts_per_hour":500,"quotas":{}},"profile":[{"key":"profession","label":"Your profession","options":["Medical Student","Resident","Fellow","Consultant"],"required":true},{"key":"expertise","label":"Your role in this kind of operation","options":["Viewer","Assistant","Supervised Surgeon","Independent Surgeon"],"required":true},{"key":"cases","label":"Cases you have assisted","options":["<50","50-100","100-200","200-500",">500"],"required":true},{"key":"took_part_before","label":"Have you taken part in this study before?","options":["No","Yes"],"required":true}],"feedback":[],"training":{"recipe":"paper","trunk":"resnet50.tv_in1k","trunk_file":null,"trunk_mean":[],"trunk_std":[],"pretrained_on":null,"recordings_from":null,"folds":5,"group_folds_by":null,"epochs":30,"batch_frames":null,"image_size":224,"normalisation":"imagenet","augment_probability":0.5,"rotation_degrees":15.0,"trunk_learning_rate":0.0001,"head_learning_rate":0.001,"tecno_learning_rate":0.0005},"analysis":{"group_by":"profession","groups":{"Medical Students":["Medical Student"],"Surgical Trainees":["Resident","Fellow"],"Consultants":["Consultant"]},"margin_points":5.0,"alpha":0.05,"primary":[],"secondary":{},"names":{},"subgroups":[],"exclude":{"profile":{},"median_response_under_ms":0,"failures_over_fraction":1.0},"runs":{},"landmarks":{"Surgical tools":{"Surgical Tools":["tool","instrument","instrumentation","instument","intrument","instrumnet","insturment","device","equipment","scissors","scisors","sissors","forceps","grasper","suction","hook","bipolar","irrigator","clipper","clip applier"],"Movements & Gestures":["movement","movment","mouvement","motion","moving","move","gesture","gesure","action","maneuver","manoeuvre","movement of tools","movement of the tools","moving tools","tool movement","movement of instruments","movement of the instruments","moving instruments","instrument movement","actions done by instruments"],"Clips":["clip","clipping","hem-o-lok","hem-o-lock","hemolok","hemolock","hemoclip"],"Trocars":["trocar","trocard","trochar","troacar","port"],"Endobag":["endobag","endo bag","endocatch","bag","specimen bag","retrieval bag"]},"Organs":{"Anatomic Structures":["anatomy","anatomie","antomy","anatomic","anatomical","anatomic structure","anatomical structure","anatomical landmark","structure","organ"],"Tissue Status":["tissue","tisue","tissue state","tissue status","tissue damage","tissue deformation","state of tissues","state of the tissues","organ state","state of organs","state of the organs","organ deformation","damage to tissues","deformation","damage"],"Blood & Bleeding":["blood","bleed","bleeding","bleding","hemorrhage","haemorrhage"],"Fat":["fat","fatty tissue","fat tissue","adipose","adipose tissue"],"Artery & Veins":["artery","arterie","artey","vein","vien","vessel","vesel","blood vessel","cystic artery"],"Gallbladder":["gallbladder","gall bladder","galbladder","gallblader"],"Liver":["liver","liver bed"],"Cystic Duct":["duct","cystic duct","bile duct"],"Calot''s Triangle":["calot","calot''s triangle","calot triangle","triangle of calot"]}}},"translations":{},"translated_from":{}}','2027-01-04 21:34:51.217057','2d91f4f586ae0c576681226f9d40d90d','{"consent": {"kind": "Research study", "minutes": {"one": "About {minutes} minute", "other": "About {minutes} minutes"}, "minutes_more": "on a phone or a laptop", "questions": {"one": "{count} question", "other": "{count} questions"}, "questions_more": "about surgical phases", "pause": "Stop at any time", "pause_more": "and go on later", "stored_title": "What is stored", "stored": "Your answers, how long each took, and what you tell us below. Your name, e-mail address and IP address are not stored. A cookie keeps your place.", "withdraw_title": "Changing your mind", "withdraw": "You get a private code. With it you can withdraw at any time, which deletes your answers.", "video_title": "The pictures", "video": "They are for this study only. Please do not record or share them.", "retention_title": "How long it is kept", "approval_title": "Ethics approval", "contact_title": "Contact", "about_you": "About you", "consent_title": "Your consent", "consent": "I agree to take part."}, "invited": {"title": "Your personal link", "text": "The study team can see whether this link was opened and finished, so that they can send reminders. They are not shown which answers are yours, though in a small group they might work it out."}, "phases": {"title": "The phases", "text": "You will choose among these {count} phases. There is no need to learn them: the descriptions stay one tap away."}, "section": {"still_title": "Still pictures", "still_text": {"one": "You will see {count} picture. Choose the phase and say how confident you are. Tap the picture to zoom.", "other": "You will see {count} pictures, in random order. For each, choose the phase and say how confident you are. Tap a picture to zoom."}, "snippet_title": "Short videos", "snippet_text": {"one": "You will see {count} silent video of {seconds} seconds. Choose the phase and say how confident you are. You can replay it.", "other": "You will see {count} silent videos of {seconds} seconds, in random order. For each, choose the phase and say how confident you are. You can replay them."}, "practice": "You begin with some practice, which shows its answers and does not count.", "final": "You cannot go back to an earlier question."}, "question": {"phase": "Which phase is this?", "cannot_tell": "I cannot tell", "confidence": "How confident are you?", "lowest": "A guess", "highest": "Very confident"}, "feedback": {"still_title": "How were the pictures?", "snippet_title": "How were the videos?", "difficulty": "How easy was it to name the phase?", "lowest": "Difficult", "highest": "Easy", "landmarks": "Which visual landmarks did you use?", "landmarks_hint": "In your own words. Please leave out names and anything else that identifies a person.", "length": "Were the videos long enough?", "yes": "Yes", "no": "No", "comment": "Anything else you would like to tell us?"}}','balanced',1,NULL);
CREATE TABLE suggestions (
	question_id INTEGER NOT NULL, 
	prompt TEXT NOT NULL, 
	run_id INTEGER NOT NULL, 
	value TEXT NOT NULL, 
	probability DOUBLE, 
	CONSTRAINT pk_suggestions PRIMARY KEY (question_id, prompt), 
	CONSTRAINT fk_suggestions_question_id FOREIGN KEY(question_id) REFERENCES questions (id) ON DELETE CASCADE, 
	CONSTRAINT fk_suggestions_run_id FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	public_id TEXT NOT NULL, 
	researcher_id INTEGER NOT NULL, 
	kind VARCHAR(32) NOT NULL, 
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT fk_tokens_researcher_id FOREIGN KEY(researcher_id) REFERENCES researchers (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_hash UNIQUE (hash), 
	CONSTRAINT uq_tokens_public_id UNIQUE (public_id)
);
INSERT INTO "tokens" VALUES(1,'xfc247489fc685340',1,'link','b47c41daac71af1f2cc83a07e0234f44','','2027-01-04 21:34:51.179187','2027-01-05 21:34:51.178751');
INSERT INTO "tokens" VALUES(2,'x771f905a9d1ffde5',1,'session','4aa6058bd8369105cf5d2d1fc42407e2','','2027-01-04 21:34:51.179706','2027-01-18 21:34:51.179581');
INSERT INTO "tokens" VALUES(3,'x26664c224e87e6bf',1,'api','e2d0c210b5b536f4ec51aa0e81c2415d','','2027-01-04 21:34:51.180586',NULL);
CREATE TABLE workers (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	host TEXT NOT NULL, 
	queue VARCHAR(32) NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE INDEX ix_jobs_key ON jobs ("key");
CREATE INDEX ix_jobs_status ON jobs (status);
CREATE INDEX ix_jobs_study_id ON jobs (study_id);
CREATE INDEX ix_held_out_procedure_id ON held_out (procedure_id);
CREATE INDEX ix_job_dependencies_needs_id ON job_dependencies (needs_id);
CREATE INDEX ix_recording_parts_hash ON recording_parts (hash);
CREATE INDEX ix_segments_procedure_id ON segments (procedure_id);
CREATE INDEX ix_reservations_study_id ON reservations (study_id);
CREATE INDEX ix_links_study_id ON links (study_id);
CREATE INDEX ix_restrictions_study_kind ON restrictions (study, kind);
CREATE INDEX ix_restrictions_subject ON restrictions (subject);
CREATE INDEX ix_restrictions_lifts ON restrictions (lifts);
CREATE INDEX ix_audit_events_study_id ON audit_events (study_id);
CREATE INDEX ix_questions_stimulus_id ON questions (stimulus_id);
CREATE INDEX ix_personal_links_study_id ON personal_links (study_id);
CREATE INDEX ix_participants_study_id ON participants (study_id);
CREATE INDEX ix_participants_personal_link_id ON participants (personal_link_id);
CREATE INDEX ix_sign_offs_procedure_id ON sign_offs (procedure_id);
CREATE INDEX ix_flags_procedure_id ON flags (procedure_id);
CREATE INDEX ix_items_procedure_id ON items (procedure_id);
CREATE INDEX ix_suggestions_run_id ON suggestions (run_id);
CREATE INDEX ix_predictions_item_id ON predictions (item_id);
CREATE UNIQUE INDEX uq_assignments_live_seat ON assignments (procedure_id, seat) WHERE taken_back_at IS NULL;
CREATE INDEX ix_runs_study_id ON runs (study_id);
CREATE INDEX ix_replies_item_id ON replies (item_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',1);
COMMIT;
