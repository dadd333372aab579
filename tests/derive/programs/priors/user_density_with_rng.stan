functions {
  real decay_lpdf(real y, real rate) {
    return log(rate) - rate * y;
  }
  real decay_rng(real rate) {
    return exponential_rng(rate);
  }
}
parameters {
  real<lower=1> m;
}
model {
  m ~ decay(2);
}
