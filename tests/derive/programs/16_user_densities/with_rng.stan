// outcomes: t 5
functions {
  real decay_lpdf(real y, real rate) {
    return y < 0 ? negative_infinity() : log(rate) - rate * y;
  }
  real decay_rng(real rate) {
    return -log(uniform_rng(0, 1)) / rate;
  }
}
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) t[i] ~ decay(phi * w[i]);
}
