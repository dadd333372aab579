// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
  real<lower=0, upper=1> q;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log_mix(p, normal_lpdf(y[i] | -3, s), log_mix(q, normal_lpdf(y[i] | a, 0.5), normal_lpdf(y[i] | 3, s)));
}
