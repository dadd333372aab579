// outcomes: t 4
// check: series
// oracle adds: target += -sum(log(t[2:N]));
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] log_t = log(t);
}
parameters {
  real<lower=0> s;
}
model {
  s ~ exponential(1);  // prior
  for (i in 2:N) log_t[i] ~ normal(0.8 * log_t[i - 1], s / 2);
}
