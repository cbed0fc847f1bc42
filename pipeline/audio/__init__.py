"""From a recording to its words, phones and vowel measurements. Nothing leaves the computer."""
