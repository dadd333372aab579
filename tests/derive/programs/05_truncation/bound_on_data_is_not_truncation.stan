// outcomes: t 5
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  t ~ normal(a + x, s);
}
