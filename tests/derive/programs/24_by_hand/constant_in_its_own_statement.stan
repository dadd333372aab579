// outcomes: y 1
// check: units
// observed: y
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += -0.5 * square((y[i] - a) / s);  // no log_lik: one joint term; no replicates: hand
  target += -N * log(s);
}
