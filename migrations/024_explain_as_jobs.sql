-- Whoever runs an explainer, a worker or a command, holds its row in `jobs`.
alter table explainers drop column number, drop column turn, drop column foreground;

-- Passages of web pages that did not fit into a digest's last run. A search may not find them again.
alter table digests add column carried jsonb not null default '[]';
