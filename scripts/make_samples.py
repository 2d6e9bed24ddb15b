"""Write the CSV files in sample_data/. Run from the project's root."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def probability(random, truth, distance, rate):
    """Calibrated scores of a model that sees the class through unit noise, `distance` apart."""
    seen = random.normal(size=truth.shape) + distance * truth
    return (1 / (1 + (1 - rate) / rate * np.exp(-distance * (seen - distance / 2)))).round(4)


def customers(random, rows):
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in random.choice(90_000, rows, replace=False)],
            "region": random.choice(["north", "south", "east", "west"], rows, p=[0.32, 0.28, 0.24, 0.16]),
            "plan": random.choice(["basic", "plus", "family"], rows, p=[0.5, 0.3, 0.2]),
            "tenure_months": random.gamma(2, 12, rows).astype(int),
            "churned": np.where(random.random(rows) < 0.14, "yes", "no"),
        }
    )


def churn(random):
    table = customers(random, 3000)
    return table.assign(churn_probability=probability(random, table.churned == "yes", 1.55, 0.14))


def two_models(random):
    """The challenger is better everywhere but in the west."""
    table = customers(random, 5000)
    truth = table.churned == "yes"
    challenger = probability(random, truth, np.where(table.region == "west", 0.8, 2.1), 0.14)
    return table.assign(score_champion=probability(random, truth, 1.55, 0.14), score_challenger=challenger)


def digits(_):
    pixels, digit = load_digits(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=1000))
    scores = cross_val_predict(model, pixels, digit, cv=5, method="predict_proba")
    return pd.DataFrame({"digit": digit, **{f"prob_{each}": scores[:, each].round(5) for each in range(10)}})


def tickets(random):
    rates = {"billing": 0.35, "login": 0.25, "outage": 0.12, "refund": 0.08}
    truth = {tag: random.random(600) < rate for tag, rate in rates.items()}
    distances = dict(zip(rates, [2.8, 2.5, 3.0, 1.5], strict=True))
    scores = {f"score_{tag}": probability(random, truth[tag], distances[tag], rates[tag]) for tag in rates}
    return pd.DataFrame({**{f"true_{tag}": each.astype(int) for tag, each in truth.items()}, **scores})


if __name__ == "__main__":
    for make in (churn, two_models, digits, tickets):
        make(np.random.default_rng(7)).to_csv(f"sample_data/{make.__name__.replace('_', '-')}.csv", index=False)
