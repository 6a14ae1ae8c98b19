-- What later releases add to old.sql.
ALTER TABLE sessions ADD COLUMN agent_id TEXT;
ALTER TABLE sessions ADD COLUMN acp_session_id TEXT;
ALTER TABLE sessions ADD COLUMN cwd TEXT;
CREATE TABLE acp_profiles (id TEXT PRIMARY KEY, agent_id TEXT, env_json TEXT);
CREATE TABLE session_contexts (id TEXT PRIMARY KEY, session_id TEXT, message_id TEXT, context_json TEXT, page_url TEXT, extracted_at TEXT);
INSERT INTO acp_profiles VALUES ('profile-1', 'claude', '{"KEY":"not to be imported"}');
INSERT INTO sessions VALUES ('s_acp', 'Through ACP', 'general', 'active', '', NULL, '2026-03-01T10:00:50.000Z', '2026-03-01T10:00:55.000Z', 'profile-1', '55555555-5555-4555-8555-555555555555', '/src/oven');
INSERT INTO messages VALUES ('a1', 's_acp', 'user', 'Preheat.', '2026-03-01T10:00:51.000Z', NULL);
INSERT INTO messages VALUES ('a2', 's_acp', 'assistant', 'To what?', '2026-03-01T10:00:53.000Z', '{"role":"thought"}');
INSERT INTO messages VALUES ('a3', 's_acp', 'assistant', 'Set to 200.', '2026-03-01T10:00:54.000Z', NULL);
INSERT INTO session_contexts VALUES ('x1', 's_acp', 'a1', '{"title":"Recipe"}', 'https://example.com/recipe', '2026-03-01T10:00:51.000Z');
INSERT INTO session_contexts VALUES ('x2', 's_acp', NULL, '{"title":"Manual"}', 'https://example.com/manual', '2026-03-01T10:00:55.000Z');
