// outcomes: t 5
// oracle adds: if (min(t) < 0) reject("");
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log_mix(p, normal_lpdf(t[i] | a, s) - normal_lccdf(0 | a, s), exponential_lpdf(t[i] | phi));
}
