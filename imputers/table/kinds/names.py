"""What a column's name says about its values, in any spelling of the name."""

import re
from collections.abc import Hashable

_PEOPLE = (
    "patient|subject|participant|respondent|customer|client|user|member|employee|student|pupil"
    "|person|individual|passenger|applicant|donor|cust|emp|subj|pat|kunden?|patienten|cliente"
)
_THINGS = (
    "order|invoice|account|acct|transaction|txn|ticket|booking|policy|claim|contract|receipt|case"
    "|record|response|sample|specimen|serial|product|item|article|part|device|sensor|session|loan"
    "|shipment|tracking|reference|ref|card|batch|lot|vendor|supplier|staff|study|unique|movie"
    "|rechnungs|bestell|auftrags|artikel|personal|facture|commande|factura|pedido"
)
_PLACES = "school|clinic|site|store|shop|hospital|centre|center|station|household|family|firm|hh"
_ENTITY = f"(?:{_PEOPLE}|{_THINGS}|{_PLACES})"
_NUMBER = "(?:no|nr|num|number|nummer|numero|número|numéro|code|key|ref|reference|#)"
_ID = "(?:id|uid|uuid|guid|identifier|identifiant|sku|isbn|ssn|mrn|iban|ean|upc|gtin|vin|barcode)"

# Patterns for `is_named`. They see a name's words in lower case, parted by single spaces.
IDENTIFIER = re.compile(
    rf"(.* )?({_ID}|{_ENTITY}id|(p|hh|c|s|ind|pers|resp)id|seqn)( {_NUMBER})?( \d+)?"
    rf"|id (of |de |du |del )?{_ENTITY}|id{_ENTITY}"
)
NUMBERED_ENTITY = re.compile(rf"(.* )?{_ENTITY} ?{_NUMBER}|{_NUMBER} (de |du )?{_ENTITY}")
NUMBERED = re.compile(rf"(.* )?{_NUMBER}|id .*|.{{3,}}id")
PERSON = re.compile(_PEOPLE)
ENTITY = re.compile(_ENTITY)
ROW_NUMBER = re.compile(
    rf"column 1|index|idx|rownames|row|obs|(.* )?{_NUMBER}|s ?n|{_PEOPLE}|record|case|sample|serial"
)
UNNAMED = re.compile(r"|unnamed 0")
POSTCODE = re.compile(r"(.* )?(zip|zipcode|postcode|postal|plz|fips)( code)?")
DATE = re.compile(r"(.* )?(date|day|datum|fecha|dob|timestamp|datetime|epoch)")
REMARK = re.compile(
    r"(.* )?(comments?|remarks?|notes?|memo|feedback|narrative|verbatim|free ?text|specify"
    r"|open ended( response)?|other text|q[\d ]+text"
    r"|kommentare?|bemerkung(en)?|anmerkung(en)?|notiz(en)?"
    r"|commentaires?|remarques?|comentarios?|observaciones|opmerking(en)?)( \d+)?"
    r"|(comments?|remarks?|notes) .*|(.* )?please (specify|explain|describe)( .*)?"
)
NAME_OR_ADDRESS = re.compile(
    rf"((first|last|full|given|middle|sur|fore|nick|family|contact|{_PEOPLE}) ?)?name"
    r"|(vor|nach)name|nom|prénom|nombre|apellidos?"
    r"|(.* )?(address|adresse|dirección|street|straße|e ?mail)( line)?( ?\d)?"
)
PHONE = re.compile(rf"(.* )?(phone|telephone|telefon|tel|mobile|fax)( {_NUMBER})?")


def is_named(name: Hashable, pattern: re.Pattern[str]) -> bool:
    """
    >>> [is_named(name, IDENTIFIER) for name in ("PassengerId", "customerid", "acid", "id_score")]
    [True, True, False, False]
    """
    return bool(pattern.fullmatch(" ".join(words_of(name))))


def words_of(name: Hashable) -> list[str]:
    """
    >>> words_of("Order #"), words_of("birthDate_2")
    (['order', '#'], ['birth', 'date', '2'])
    """
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:300])
    return re.findall(r"[^\W_]+|#", re.sub("n[°º]|№", " no ", parted.lower()))
