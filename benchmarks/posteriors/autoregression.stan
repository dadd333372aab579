// An autoregression of order P.
data {
  int<lower=1> P;
  int<lower=P> T;
  array[T] real y;
}
parameters {
  real c;
  array[P] real phi;
  real<lower=0> sigma;
}
model {
  c ~ normal(0, 10);
  phi ~ normal(0, 1);
  sigma ~ normal(0, 2);
  for (t in (P + 1):T) {
    real expected = c;
    for (p in 1:P) {
      expected += phi[p] * y[t - p];
    }
    y[t] ~ normal(expected, sigma);
  }
}
