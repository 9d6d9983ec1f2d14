-- A collection follows EMBEDDING_MODEL each time that setting takes a new value, and otherwise
-- keeps the model that its owner chose.
alter table collections add column model_setting text;
update collections set model_setting = embedding_model;
alter table collections add column embedding_error text;
