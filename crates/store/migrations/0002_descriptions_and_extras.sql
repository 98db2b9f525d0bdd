ALTER TABLE lists ADD COLUMN description TEXT;

-- JSON: what only some trackers keep on a card, such as its colour.
ALTER TABLE card_texts ADD COLUMN extras TEXT;
