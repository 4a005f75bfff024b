"""How a row's reason begins, where the row is no concept's preferred name."""

LIGHT_SYNONYM, PART, KEY_WORD = IMPLIED = ("synonym of", "part of", "key word")
