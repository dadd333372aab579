// outcomes: t 5
// oracle adds: target += -sum(log(t));
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] log_rate = log(t ./ w);
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  log_rate ~ normal(a, s);
}
