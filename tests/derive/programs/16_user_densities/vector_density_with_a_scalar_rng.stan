// outcomes: t 5
// oracle adds: if (min(t) < 0) reject("");
functions {
  real decay_lpdf(vector y, vector rate) {
    return sum(log(rate) - rate .* y);
  }
  real decay_rng(real rate) {
    return exponential_rng(rate);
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
  t ~ decay(phi * w);  // no replicates: decay_rng
}
