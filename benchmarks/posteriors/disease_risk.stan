// A logistic regression on raw predictors, a patient at a time.
data {
  int<lower=0> N;
  array[N] real age;
  array[N] real bmi;
  array[N] int<lower=0, upper=1> smoker;
  array[N] int<lower=0, upper=1> ill;
}
parameters {
  real b0;
  real b_age;
  real b_bmi;
  real b_smoker;
}
model {
  b0 ~ normal(0, 10);
  b_age ~ normal(0, 1);
  b_bmi ~ normal(0, 1);
  b_smoker ~ normal(0, 2);
  for (n in 1:N) {
    ill[n] ~ bernoulli_logit(b0 + b_age * age[n] + b_bmi * bmi[n] + b_smoker * smoker[n]);
  }
}
