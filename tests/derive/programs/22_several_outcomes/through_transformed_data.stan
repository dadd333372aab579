// outcomes: y 5, t 5
// check: series
data {
  int<lower=0> N;
  vector[N] y;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] log_t = log(t);
}
parameters {
  real<lower=0> s;
  real<lower=0> phi;
}
model {
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  t ~ gamma(2, phi);
  y ~ normal(2 * log_t, s);
}
