// outcomes: t 5
// oracle adds: if (min(t) < 0) reject("");
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  t ~ normal(a, s);
  target += -N * normal_lccdf(0 | a, s);
}
