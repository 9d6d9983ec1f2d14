-- The owner sees every question with the reply that it got. A row with no answer is unanswered.
alter table profile_unanswered add column answer text;
