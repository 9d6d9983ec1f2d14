-- A thread that holds a research report is listed, and opens, on the Research page.

alter table threads add column kind text not null default 'chat';
