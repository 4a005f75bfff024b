"""Short pages and tables for tests of meaning. All are model-written."""

TABLES = {
    "cricket": "cricket, wicket, batsman, bowler, innings, umpire, bat, ball, stump, run, over, test match",
    "python": "Python, programming, compiler, source code, library, function, variable, software, debugger",
    "mind": "depression, anxiety, therapy, psychiatrist, mental health, antidepressant, counselling",
    "medicine": "disease, patient, hospital, doctor, treatment, symptom, diagnosis, medicine, surgery, vaccine",
}
ON_SUBJECT = {
    "cricket": "He lifted his bat to the pavilion after reaching his century, and the captain declared soon after tea. "
    "The tourists need 300 runs on a turning pitch, against bowlers who took six wickets in the first innings.",
    "python": "I wrote the script in Python, and it crashes when it parses the file. The stack trace points to a loop "
    "that appends strings to a list. Is there a module that can do this with less code?",
    "mind": "Her depression came back last winter, and she could not sleep or face her friends. A psychologist "
    "helped her to cope with the stress and the panic, and her mood has slowly lifted.",
}
OTHER_SENSE = {
    "cricket": "The bat is the only mammal that can fly. Most species roost in caves by day and hunt insects at night, "
    "and some feed on fruit. Their young are born without fur, and owls are among their predators.",
    "python": "The python is a large snake that kills its prey by squeezing it. These reptiles live in the forests of "
    "Africa and Asia, where they eat birds, lizards and small animals, and lay their eggs in a nest.",
    "mind": "The depression that followed the crash closed thousands of banks. Unemployment rose, trade collapsed and "
    "prices fell, and the economy did not return to growth until the government raised its spending.",
}
# Medicine, with none of that table's terms.
OTHER_WORDS = (
    "The nurses on the ward gave her antibiotics for the infection, and a physician ordered blood tests and a scan. "
    "Her fever had gone by the morning, so the clinic sent her home with tablets for the pain. People with a chronic "
    "illness such as diabetes or asthma are at more risk, and should ask for medical care early."
)
FOOTBALL = (
    "The striker put the ball over the bar after a fine run, but United scored from a penalty in the second half. "
    "Their manager praised the goalkeeper, and the club is now third in the league with a game in hand."
)
GERMAN_SPORT = (
    "Der Stürmer traf in der zweiten Halbzeit zweimal, und die Mannschaft steht nach dem Sieg an der Spitze der Liga. "
    "Der Trainer lobte seine Spieler, die am Samstag im Finale antreten."
)
GERMAN_MONEY = (
    "Die Bank hat die Zinsen erhöht, und die Aktien des Konzerns fielen an der Börse. Der Vorstand erwartet für das "
    "nächste Jahr weniger Umsatz, aber einen kleinen Gewinn."
)


def weights_csv(name):
    return "term,weight\n" + "".join(f"{term},1\n" for term in TABLES[name].split(", "))
