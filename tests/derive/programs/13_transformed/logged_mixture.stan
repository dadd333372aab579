// outcomes: t 5
// oracle adds: target += -sum(log(t));
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] log_t = log(t);
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log_mix(p, normal_lpdf(log_t[i] | -1, s / 2), normal_lpdf(log_t[i] | 1, 0.3));
}
