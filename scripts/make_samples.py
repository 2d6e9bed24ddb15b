"""Write the CSV files in sample_data/. Run from the project's root."""

import numpy as np
import pandas as pd
from scipy.special import expit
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


def payments(random):
    """Fraud comes in runs on a customer's card. The challenger sees more of it, and only fraud has a loss to miss."""
    rows, people = 9000, 1500
    customer = random.integers(people, size=rows)
    truth = random.random(rows) < random.beta(0.5, 9.5, people)[customer]
    habits = 0.6 * random.normal(size=people)[customer] + 0.5 * random.normal(size=rows)
    day = np.sort(random.integers(90, size=rows))
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number:04}" for number in customer],
            "date": pd.Timestamp("2026-07-01") + pd.to_timedelta(day, "D"),
            "split": np.where(day < 35, "validation", "test"),
            "channel": random.choice(["web", "app", "store"], rows, p=[0.45, 0.35, 0.2]),
            "amount": [f"${each:,.2f}" for each in random.lognormal(4 + 0.6 * truth, 0.9)],
            "is_fraud": truth.astype(int),
        }
    )
    for name, distance in {"champion": 1.6, "challenger": 2.3}.items():
        seen = habits + 0.62 * random.normal(size=rows) + distance * truth
        table[f"score_{name}"] = expit(np.log(0.05 / 0.95) + distance * (seen - distance / 2)).round(4)
    return table


def admissions(random):
    """A risk score that holds at three sites and is too low at the fourth. A few outcomes are not known."""
    rows, people = 4000, 1800
    patient = random.integers(people, size=rows)
    site = random.choice(["Central", "Harbour", "Northside", "Valley"], people, p=[0.35, 0.25, 0.2, 0.2])[patient]
    log_odds = -2.4 + 1.1 * random.normal(size=people)[patient] + 0.9 * random.normal(size=rows)
    truth = random.random(rows) < expit(log_odds + 0.9 * (site == "Valley"))
    return pd.DataFrame(
        {
            "patient_id": [f"P{number:04}" for number in patient],
            "site": site,
            "sex": random.choice(["F", "M"], people)[patient],
            "age": random.integers(30, 95, people)[patient],
            "readmitted": np.where(random.random(rows) < 0.005, "", np.where(truth, "yes", "no")),
            "risk": expit(log_odds).round(3),
        }
    )


def scorecard(random):
    """Loans counted by quarter, grade and outcome. The grades tell less with each quarter, and their PDs stay put."""
    points = np.array([760, 720, 680, 640, 600, 560, 520])
    stated = np.array([0.003, 0.007, 0.015, 0.03, 0.06, 0.12, 0.24])
    shares = [0.12, 0.2, 0.24, 0.2, 0.13, 0.07, 0.04]
    rows = []
    for step, quarter in enumerate(pd.period_range("2024Q1", periods=8, freq="Q")):
        loans = random.multinomial(9000, shares)
        defaults = random.binomial(loans, 0.06 * (stated / 0.06) ** (1 - 0.04 * step))
        for grade, *cells, bad, total in zip("ABCDEFG", points, stated, defaults, loans, strict=True):
            rows += [(quarter, grade, *cells, 1, bad), (quarter, grade, *cells, 0, total - bad)]
    return pd.DataFrame(rows, columns=["quarter", "grade", "points", "pd", "defaulted", "loans"])


def answers(random):
    """Three language models each sort 400 messages three times, in their own words. The small one often rambles."""
    intents = np.array(["billing", "cancel", "delivery", "refund", "tech_support"])
    truth = random.choice(5, 400, p=[0.3, 0.12, 0.25, 0.13, 0.2])
    hardness = random.normal(size=400)
    styles = ["{}", "The answer is {}.", "<think>Not a greeting.</think> {}", "**{}**", '{{"intent": "{}"}}']
    rambles = ["I'm sorry, I can't tell from this message.", "It could be billing or refund.", ""]
    rows = []
    models = [("large", 3.3, 0.004, 1.2), ("medium", 3.3, 0.004, 0.25), ("small", 1.9, 0.06, 0.04)]
    for model, skill, rambling, price in models:
        ease = skill - 1.7 * hardness + 0.4 * random.normal(size=400)
        for sample in (1, 2, 3):
            said = np.where(random.random(400) < expit(ease), truth, (truth + random.integers(1, 5, 400)) % 5)
            for prompt, intent in enumerate(intents[said]):
                text = random.choice(styles).format(random.choice([intent, intent.replace("_", " ").capitalize()]))
                answer = random.choice(rambles) if random.random() < rambling else text
                paid = round(price * random.lognormal(0, 0.3), 3)
                rows.append((f"m{prompt:03}", model, sample, intents[truth[prompt]], answer, paid))
    return pd.DataFrame(rows, columns=["prompt_id", "model", "sample", "gold", "answer", "price"])


def orders(random, rows, new=0.15):
    """One unchanged fraud model, which knows less about new customers."""
    is_new, truth = random.random(rows) < new, random.random(rows) < 0.08
    return pd.DataFrame(
        {
            "customer": np.where(is_new, "new", "known"),
            "channel": random.choice(["web", "app", "store"], rows, p=[0.45, 0.35, 0.2]),
            "amount": random.lognormal(4, 0.9, rows).round(),
            "device_age": random.gamma(2, 150, rows).round(),
            "is_fraud": truth.astype(int),
            "score": probability(random, truth, np.where(is_new, 1.0, 2.4), 0.08),
        }
    )


def life(random):
    """At promotion; two nights without labels, on the second of which a lookup fails; and a quarter later."""
    promotion, quiet, broken = orders(random, 6000), *(orders(random, 2000).drop(columns="is_fraud") for _ in "ab")
    failed = random.random(2000) < 0.06
    broken.loc[failed, "device_age"] = -1
    broken.loc[failed, "score"] = random.uniform(0.4, 0.9, failed.sum()).round(4)
    return {"promotion": promotion, "night-1": quiet, "night-2": broken, "quarter": orders(random, 8000, new=0.46)}


if __name__ == "__main__":
    for make in (churn, two_models, digits, tickets, admissions, scorecard, answers):
        make(np.random.default_rng(7)).to_csv(f"sample_data/{make.__name__.replace('_', '-')}.csv", index=False)
    packed = {f"orders/{name}": table for name, table in life(np.random.default_rng(8)).items()}
    for name, table in (packed | {"payments": payments(np.random.default_rng(7))}).items():
        table.to_csv(f"sample_data/{name}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
