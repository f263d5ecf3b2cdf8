"""LSI: IBLLS, then one tree. Its segments suit the class column, and maybe no other."""

from imputers.card import Card
from imputers.regression.iblls import IBLLS
from imputers.trees.base import SOURCE, TREE_SETTINGS
from imputers.trees.two_layer import OneTree


class LSI(OneTree):
    card = Card(
        label="LSI",
        title="Early local least squares, then a single decision tree",
        family="trees",
        complexity=65,
        widest=60,
        idea="Fill roughly by IBLLS; then fill again within the groups that one tree finds for the "
        "class column.",
        steps=(
            "Fill numbers by IBLLS, and categories from the ten nearest rows.",
            "Grow one C4.5 tree, for the class column, on all the rows.",
            "Fill each number again by EMI within its leaf, and a category by its commonest.",
        ),
        fails="When the class column says little about the column with the gap.",
        source=SOURCE,
        settings=TREE_SETTINGS,
    )
    whole_table = IBLLS
