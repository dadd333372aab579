// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real m;
}
model {
  s ~ exponential(1);  // prior
  target += normal_lpdf(m | 0, 2) + normal_lpdf(y | m * x, s);
}
