-- What the trigger on `passages` would have counted.

DELETE FROM vocabulary;
INSERT INTO vocabulary SELECT shelf, coalesce(stem_of(word), word), word, count(*)
    FROM (SELECT shelf, unnest(tsvector_to_array(words)) AS word FROM passages) uses GROUP BY shelf, word;
DROP SCHEMA plan CASCADE;
