"""A job model in pandas and scikit-learn: the request and the user's ended jobs, a forest, and each job's forecast."""

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

OUTCOMES = ["COMPLETED", "FAILED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY"]


def forecast(dump):
    jobs = pd.read_csv(dump, sep="|", na_values=["Unknown", "None"])
    for column in ("Start", "End"):
        jobs[column] = pd.to_datetime(jobs[column])
    jobs = jobs[jobs.State.isin(OUTCOMES)].dropna(subset=["Start", "End", "User"]).sort_values("End")
    jobs["problem"] = ~jobs.State.isin(["COMPLETED", "TIMEOUT"]) * 1.0
    history = jobs[["User", "End"]].assign(last=jobs.problem)
    for span in (3, 20, 200):
        history[f"rate{span}"] = jobs.groupby("User").problem.ewm(span=span).mean().droplevel(0)
    jobs = jobs.drop(columns="End").sort_values("Start")
    jobs = pd.merge_asof(jobs, history, left_on="Start", right_on="End", by="User", allow_exact_matches=False)
    features = jobs.select_dtypes("number").drop(columns="problem")
    features["since"] = (jobs.Start - jobs.End).dt.total_seconds()
    for column in {"User", "JobName", "Partition", "Timelimit"} & set(jobs):
        features[column] = jobs[column].factorize()[0]
    return RandomForestClassifier(min_samples_leaf=5, n_jobs=1).fit(features, jobs.State).predict_proba(features)
