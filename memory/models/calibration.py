"""Puts any text model's cosines on MiniLM's scale, on which search is tuned.

Unrelated texts have a cosine near 0 under MiniLM and above 0.7 under e5. So each model embeds twenty questions and
their answers, and a linear map takes its mean cosines, for matching and for mismatched pairs, to MiniLM's.
"""

from dataclasses import dataclass

import numpy as np

from memory.models.runtime import Vector

PAIRS = (
    ("Where is the spare key?", "I left the second house key under the blue flower pot by the shed."),
    ("Which database did we choose?", "After comparing the options we settled on PostgreSQL for storage."),
    ("When is the dentist appointment?", "They can look at my sore tooth on Thursday at half past nine."),
    ("What does the cat eat?", "Our kitten only touches the salmon pouches and ignores dry food."),
    ("Why did the build fail?", "The compiler stopped because a header file was missing on the CI runner."),
    ("Where did they go on holiday?", "We spent two weeks of our vacation hiking along the coast of Portugal."),
    ("What instrument does she play?", "She has been taking cello lessons since she was eight."),
    ("How do I make the soup?", "Fry the onions, add lentils and stock, and simmer for half an hour."),
    ("What was wrong with the car?", "The mechanic replaced the worn brake pads and a leaking hose."),
    ("How much is the rent?", "The landlord wants 950 a month for the flat, heating included."),
    ("What felt like an accomplishment?", "I finally finished the marathon, and I have never been so proud."),
    ("Which book did he recommend?", "He said I really must read that novel about a lighthouse keeper."),
    ("How was the login bug fixed?", "Users could sign in again once we stopped the session cookie expiring early."),
    ("What is planted in the garden?", "The raised beds have tomatoes, beans and a row of sunflowers this year."),
    ("What did we get grandma for her birthday?", "We gave her a framed family photo when she turned eighty."),
    ("Why was the room so cold?", "The boiler broke overnight and the temperature fell to twelve degrees."),
    ("What is his new job?", "He has just started working as a nurse at the children's hospital."),
    ("Who won the match?", "Our team beat the visitors two to one with a goal in the final minute."),
    ("How are backups done?", "A nightly script copies the whole disk to an external drive."),
    ("Why can't she sleep?", "The neighbours' loud music keeps her awake until three in the morning."),
)
QUESTIONS, ANSWERS = [question for question, _ in PAIRS], [answer for _, answer in PAIRS]
MINILM_RELATED, MINILM_UNRELATED = 0.478, 0.055
# In standard deviations of the mismatched pairs. Real models reach 4 and more, and noise stays under 1.
MIN_SEPARATION = 1.5


@dataclass(frozen=True)
class Scale:
    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, cosines: Vector) -> Vector:
        return cosines * self.slope + self.offset


def calibrate(questions: list[Vector], answers: list[Vector]) -> Scale:
    """From a model's vectors of `QUESTIONS` and `ANSWERS`.

    Raises:
        ValueError: if they do not tell matching pairs from mismatched ones.
    """
    cosines = np.einsum("ik,jk->ij", np.array(questions), np.array(answers))
    true = np.eye(len(PAIRS), dtype=bool)
    related, unrelated = float(cosines[true].mean()), float(cosines[~true].mean())
    if related - unrelated <= max(MIN_SEPARATION * float(cosines[~true].std()), 1e-3):
        raise ValueError("the vectors do not tell related sentences from unrelated ones")
    slope = (MINILM_RELATED - MINILM_UNRELATED) / (related - unrelated)
    return Scale(slope, MINILM_UNRELATED - slope * unrelated)
