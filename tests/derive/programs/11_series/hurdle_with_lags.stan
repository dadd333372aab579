// outcomes: c 4
// check: series
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 2:N) {
    real stay = c[i - 1] == 0 ? 0.8 : p;
    if (c[i] == 0) target += log(stay);
    else {
      target += log1m(stay);
      c[i] ~ poisson(phi) T[1, ];
    }
  }
}
