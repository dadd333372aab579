// outcomes: y 5
functions {
  real shrunk_lp(real raw) {
    raw ~ normal(0, 2);
    return raw / 2;
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real raw;
}
model {
  s ~ exponential(1);  // prior
  y ~ normal(shrunk_lp(raw) * x, s);
}
