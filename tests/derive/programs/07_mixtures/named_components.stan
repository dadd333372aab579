// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) {
    real good = normal_lpdf(y[i] | b * x[i], s);
    real bad = normal_lpdf(y[i] | 3, 2);
    target += log_mix(p, bad, good);
  }
}
