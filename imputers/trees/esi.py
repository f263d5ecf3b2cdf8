"""ESI: EMI, then one tree. Its segments suit the class column, and maybe no other."""

from imputers.card import Card
from imputers.regression.emi import EMI
from imputers.trees.base import SOURCE, TREE_SETTINGS
from imputers.trees.two_layer import OneTree


class ESI(OneTree):
    card = Card(
        label="ESI",
        title="Early EMI, then a single decision tree",
        family="trees",
        complexity=55,
        idea="Fill roughly by EMI; then fill again within the groups that one tree finds for the "
        "class column.",
        steps=(
            "Fill numbers by EMI, and categories from the ten nearest rows.",
            "Grow one C4.5 tree, for the class column, on all the rows.",
            "Fill each number again by EMI within its leaf, and a category by its commonest.",
        ),
        fails="When the class column says little about the column with the gap.",
        source=SOURCE,
        settings=TREE_SETTINGS,
    )
    whole_table = EMI
