-- Hundreds of tenants with one row of each kind, after which the average tenant is tiny.
SET session_replication_role = replica;

CREATE TEMP TABLE each AS SELECT gen_random_uuid() AS id FROM generate_series(1, 300);

INSERT INTO tenants (id, slug) SELECT id, id FROM each;
INSERT INTO users (tenant_id, id, external_id) SELECT id, id, id FROM each;
INSERT INTO conversations (tenant_id, id, kind, slug) SELECT id, id, 'group', id FROM each;
INSERT INTO conversation_members (tenant_id, conversation_id, user_id, joined_event_id)
SELECT id, id, id, id FROM each;
INSERT INTO messages (tenant_id, id, conversation_id, sender_id, client_id, body)
SELECT id, id, id, id, id, 'Lunch' FROM each;
INSERT INTO events (tenant_id, id, type, conversation_id, to_members, message_id)
SELECT id, id, 'message:new', id, true, id FROM each;
INSERT INTO credentials (id, tenant_id, kind) SELECT id, id, 'signing_secret' FROM each;
