CREATE TABLE sessions (id TEXT PRIMARY KEY, name TEXT, type TEXT, status TEXT, model TEXT, system_prompt TEXT, created_at TEXT, updated_at TEXT);
CREATE TABLE messages (id TEXT PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, timestamp TEXT, metadata TEXT);
INSERT INTO sessions VALUES ('s_oven', 'Oven logs', 'devops', 'closed', 'gpt-old', 'Be a mentor.', '2026-03-01 10:00:00', '2026-03-01T10:00:30.000Z');
INSERT INTO sessions VALUES ('s_idle', 'Unused', 'general', 'paused', 'gpt-old', NULL, '2026-03-01T10:00:40.000Z', '2026-03-01T10:00:40.000Z');
INSERT INTO messages VALUES ('m9', 's_oven', 'user', 'Why is it cold?', '2026-03-01T10:00:01.000Z', '{"pageUrl":"https://example.com/oven","selectedText":"0 °C","action":"explain","images":[{"mimeType":"image/jpeg","fullImageUrl":"http://localhost:3847/api/images/s_oven/draft/image_0.jpg"},{"fullImageUrl":"http://localhost:3847/api/images/s_oven/m9/gone.png"}]}');
INSERT INTO messages VALUES ('m8', 's_oven', 'assistant', 'It is off.', '2026-03-01T10:00:01.000Z', '{"toolCalls":[{"toolName":"fetch_url","toolCallId":"d1","status":"completed","result":{"power":false}},{"toolName":"probe","toolCallId":"d2","status":"error","result":"No probe."},{"toolName":"wait","toolCallId":"d3","status":"running"}]}');
INSERT INTO messages VALUES ('m6', 's_oven', 'assistant', 'Turning', '2026-03-01 10:00:06', '{"error":"Timed out."}');
INSERT INTO messages VALUES ('m7', 's_oven', 'user', 'Turn it on.', '2026-03-01T10:00:05.000Z', NULL);
INSERT INTO messages VALUES ('m5', 's_oven', 'system', 'The model changed.', '2026-03-01T10:00:07.000Z', '{broken');
